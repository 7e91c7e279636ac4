#pragma once

#include "backends/cuda/network/launches.h"
#include "backends/cuda/shared_uploads.h"
#include "compute/device.h"

namespace mien::cuda {

/// A program as a list of kernel launches, with its weights on the GPU.
class Executable final : public compute::Executable {
 public:
  Executable(graph::Program program, Precision precision, const Gpu& gpu, SharedUploads& uploads);

  /// The most samples that one pass may take.
  int max_samples() const { return max_samples_; }
  bool overlaps_kernels() const { return overlaps_kernels_; }
  std::size_t arena_bytes(int samples) const { return memory_.size * element_bytes() * samples; }

  /// Samples [first, first + samples) of a run of `total`.
  struct Pass {
    int first = 0;
    int samples = 0;
    int total = 0;
    compute::Address input;
    compute::Address outputs;
    compute::Address arena;

    bool operator==(const Pass&) const = default;
  };
  std::vector<KernelCall> calls_for(const Pass& pass) const;

 private:
  std::size_t element_bytes() const { return type_ == Type::kHalf ? 2 : 4; }
  std::vector<graph::Chain> choose_chains(const Gpu& gpu) const;
  void add_launches(const std::vector<graph::Chain>& chains, const Gpu& gpu, Weights& weights);

  Type type_;
  bool overlaps_kernels_;
  graph::MemoryPlan memory_;
  int max_samples_ = 0;
  std::vector<Launch> launches_;
  std::vector<Weights::Offset> constants_;  // For each tensor.
  compute::Buffer weights_;
  compute::Buffer tables_;
};

}  // namespace mien::cuda
