#pragma once

#include "backends/gles/layers.h"
#include "backends/gles/queue_context.h"
#include "graph/memory_plan.h"

namespace mien::gles {

/// A launch for each step, which covers as much of a batch as the device can bind.
class Executable final : public compute::Executable {
 public:
  Executable(graph::Program program, Precision precision, Gpu& gpu);

  void run(QueueContext& context, int samples, compute::Address input, compute::Address outputs) const;

 private:
  std::size_t sample_bytes(int tensor) const;
  std::size_t arena_bytes(std::int64_t elements, int samples) const {
    return elements * samples * (half_ ? 2 : 4);
  }

  bool half_;
  graph::MemoryPlan memory_;
  int most_samples_ = 1;
  std::vector<Layer> layers_;
  std::vector<Range> constants_;  // For each tensor.
  compute::Buffer weights_;
};

}  // namespace mien::gles
