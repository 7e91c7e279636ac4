#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "graph/program.h"

namespace mien::graph {

/// Consecutive steps that a back end runs as one. What passes between them never reaches memory.
struct Chain {
  int first = 0;
  int count = 1;

  int last() const { return first + count - 1; }
};

/// Cuts a program into chains. `extends` is asked whether the step after a chain should join it, but only
/// when that step works on feature maps and is the sole reader of the chain's result.
std::vector<Chain> find_chains(const Program& program, const std::function<bool(Chain)>& extends);

/// The offsets of activations in one arena, reusing the space of dead ones. In elements, for one sample.
struct MemoryPlan {
  static constexpr std::int64_t kAlignment = 64;

  std::vector<std::int64_t> offsets;  ///< For each tensor; -1 for one that is not in the arena.
  std::int64_t size = 0;
};

MemoryPlan plan_memory(const Program& program, std::span<const Chain> chains);

}  // namespace mien::graph
