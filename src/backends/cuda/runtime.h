#pragma once

// The CUDA runtime's calls, with errors as exceptions.

#include <cuda_runtime_api.h>

#include <cstring>
#include <span>
#include <vector>

#include "compute/memory.h"

namespace mien::cuda {

/// Throws if `status` is an error: compute::OutOfMemory if memory ran out.
void check(cudaError_t status);

/// One GPU.
struct Gpu {
  int index = 0;
  int multiprocessors = 0;
  int block_shared_bytes = 0;  ///< The most that one block can be given.
  int multiprocessor_shared_bytes = 0;
  int process = 0;  ///< The id of the process that opened it.
  bool is_hopper = false;
  bool overlaps_kernels = false;  ///< Whether await_previous_kernel works on it.

  /// Makes it the calling thread's GPU. Throws in a forked child, where CUDA cannot work.
  void activate() const;
  /// Lets a kernel use all the shared memory that its static variables leave free, and returns how much that
  /// is.
  int allow_shared_memory(const void* kernel) const;
  compute::Buffer allocate(std::size_t bytes) const;
  /// A copy that every stream can read once this returns.
  compute::Buffer upload(std::span<const std::byte> bytes) const;
};

/// A launch of a kernel that takes one structure, to be run directly or added to a graph.
struct KernelCall {
  const void* kernel = nullptr;
  dim3 grid;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
  std::vector<std::byte> argument;

  void launch(cudaStream_t stream) const;
};

/// Threads in a block, unless a kernel specifies otherwise.
inline constexpr int kThreads = 256;

/// A kernel as host code sees it, typed by its argument.
template <typename Argument>
struct Kernel {
  void (*function)(Argument);
  unsigned threads = kThreads;

  const void* address() const { return reinterpret_cast<const void*>(function); }

  KernelCall operator()(dim3 grid, const Argument& argument, int shared_bytes = 0) const {
    KernelCall call{address(), grid, threads, static_cast<unsigned>(shared_bytes),
                    std::vector<std::byte>(sizeof argument)};
    std::memcpy(call.argument.data(), &argument, sizeof argument);
    return call;
  }
};

/// The number of blocks needed for one thread per item.
inline unsigned blocks_for(std::int64_t items) {
  return static_cast<unsigned>(divide_up<std::int64_t>(items, kThreads));
}

}  // namespace mien::cuda
