#pragma once

#include <span>

#include "conformance/conformance.h"
#include "graph/model.h"
#include "graph/program.h"

namespace mien::test {

/// Runs a program on a target and on the reference. A repeated run must give the same bits: on CUDA it
/// replays a graph, and on the CPU it uses a different number of threads.
void expect_conforming(const Target& target, const graph::Program& program, int samples,
                       std::span<const std::byte> input);

/// Runs random pixels through a model of three channels. The last sample alone must give the same bits as in
/// its batch.
void expect_same_bits_in_any_batch(const Target& target, const graph::Model& model, int samples,
                                   Random& random);

}  // namespace mien::test
