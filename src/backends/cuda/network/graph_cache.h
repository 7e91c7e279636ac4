#pragma once

#include <list>

#include "backends/cuda/network/executable.h"

namespace mien::cuda {

/// Launches passes of networks. A pass that recurs is built into a CUDA graph and replayed from then on,
/// which saves the host's launch overhead. A rare pass is launched directly, since building a graph would
/// cost more.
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
