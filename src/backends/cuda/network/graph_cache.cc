#include "backends/cuda/network/graph_cache.h"

#include <unistd.h>

#include <algorithm>

namespace mien::cuda {
namespace {

/// Makes `second` depend on `first`. With `overlap`, it may start as soon as all blocks of `first` have
/// started.
void order_nodes(cudaGraph_t graph, cudaGraphNode_t first, cudaGraphNode_t second,
                 [[maybe_unused]] bool overlap) {
#if CUDART_VERSION >= 12030
  cudaGraphEdgeData edge{};
  if (overlap)
    edge = {.from_port = cudaGraphKernelNodePortProgrammatic, .type = cudaGraphDependencyTypeProgrammatic};
#endif
#if CUDART_VERSION >= 13000
  check(cudaGraphAddDependencies(graph, &first, &second, &edge, 1));
#elif CUDART_VERSION >= 12030
  check(cudaGraphAddDependencies_v2(graph, &first, &second, &edge, 1));
#else
  check(cudaGraphAddDependencies(graph, &first, &second, 1));
#endif
}

/// Nodes are added explicitly, since other threads' CUDA calls can break a stream capture.
std::shared_ptr<CUgraphExec_st> build_graph(std::vector<KernelCall>& calls, bool overlap) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
  cudaGraphNode_t previous = nullptr;
  for (KernelCall& call : calls) {
    void* arguments[] = {call.argument.data()};
    const cudaKernelNodeParams parameters = {const_cast<void*>(call.kernel), call.grid, call.threads,
                                             call.shared_bytes, arguments};
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    if (previous != nullptr) order_nodes(graph, previous, node, overlap);
    previous = node;
  }
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, graph, 0));
  return {ready, [process = getpid()](cudaGraphExec_t done) {
            if (getpid() == process) cudaGraphExecDestroy(done);
          }};
}

}  // namespace

void GraphCache::launch(const Executable& executable, const Executable::Pass& pass, cudaStream_t stream) {
  constexpr std::size_t kPassesKept = 128;
  constexpr int kPlainLaunches = 2;
  const auto found = std::ranges::find_if(recent_, [&](const Entry& entry) {
    return entry.executable.get() == &executable && entry.pass == pass;
  });
  if (found == recent_.end()) {
    recent_.push_front({executable.shared_from_this(), pass, executable.calls_for(pass)});
    if (recent_.size() > kPassesKept) recent_.pop_back();
  } else {
    recent_.splice(recent_.begin(), recent_, found);
  }
  Entry& entry = recent_.front();
  if (!entry.graph && ++entry.launches <= kPlainLaunches) {
    for (const KernelCall& call : entry.calls) call.launch(stream);
    return;
  }
  if (!entry.graph) entry.graph = build_graph(entry.calls, executable.overlaps_kernels());
  check(cudaGraphLaunch(entry.graph.get(), stream));
}

}  // namespace mien::cuda
