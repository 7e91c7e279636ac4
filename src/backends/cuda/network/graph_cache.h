#pragma once

#include <list>

#include "backends/cuda/network/executable.h"

namespace mien::cuda {

/// Launches passes of networks. A pass that keeps coming is built into a CUDA graph and replayed from then
/// on, which takes the launches off the host's hands; a rare one does not pay for building it.
class GraphCache {
 public:
  void launch(const Executable& executable, const Executable::Pass& pass, cudaStream_t stream);

 private:
  struct Entry {
    std::shared_ptr<const compute::Executable> executable;
    Executable::Pass pass;
    std::vector<KernelCall> calls;
    std::shared_ptr<CUgraphExec_st> graph;
    int launches = 0;
  };

  std::list<Entry> recent_;  // The latest first.
};

}  // namespace mien::cuda
