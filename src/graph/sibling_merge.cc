#include <algorithm>

#include "graph/fusion.h"

namespace mien::graph {
namespace {

/// A narrow convolution, perhaps followed by a depthwise one, whose result only elementwise steps read.
using Branch = std::vector<Conv*>;

bool is_plain(const Conv& conv) { return conv.residual < 0 && conv.slopes.empty() && !conv.source; }

/// For each tensor, the steps that read it.
using Readers = std::vector<std::vector<Step*>>;

Readers find_readers(Program& program) {
  Readers readers(program.tensors.size());
  for (Step& step : program.steps) {
    for (const int tensor : inputs_of(step)) {
      if (readers[tensor].empty() || readers[tensor].back() != &step) readers[tensor].push_back(&step);
    }
  }
  return readers;
}

Branch branch_from(const Readers& readers_of, Step& step) {
  Conv* conv = std::get_if<Conv>(&step);
  if (conv == nullptr || !is_plain(*conv) || conv->output.channels >= kChannelGroup) return {};
  if (conv->depthwise) return {};
  Branch branch = {conv};
  std::vector<Step*> readers = readers_of[conv->output.tensor];
  if (Conv* next = readers.size() == 1 ? std::get_if<Conv>(readers[0]) : nullptr) {
    if (!next->depthwise || !is_plain(*next) || next->input.channels != conv->output.channels) return {};
    branch.push_back(next);
    readers = readers_of[next->output.tensor];
  }
  const auto is_elementwise = [](const Step* reader) { return std::holds_alternative<Elementwise>(*reader); };
  return !readers.empty() && std::ranges::all_of(readers, is_elementwise) ? branch : Branch{};
}

bool can_share(const Branch& a, const Branch& b) {
  const auto alike = [](const Conv* x, const Conv* y) {
    return x->rows == y->rows && x->columns == y->columns && x->bounds == y->bounds &&
           x->input.height == y->input.height && x->input.width == y->input.width;
  };
  return std::ranges::equal(a, b, alike) && a[0]->input.tensor == b[0]->input.tensor &&
         a[0]->input.channels == b[0]->input.channels &&
         a[0]->output.channels + b[0]->output.channels <= kChannelGroup;
}

void append_outputs(Conv& conv, const Conv& extra) {
  const int own = conv.output.channels;
  const int added = extra.output.channels;
  std::vector<float> weights;
  for (std::ptrdiff_t row = 0; row < std::ssize(conv.weights) / own; ++row) {
    weights.insert(weights.end(), &conv.weights[row * own], &conv.weights[row * own] + own);
    weights.insert(weights.end(), &extra.weights[row * added], &extra.weights[row * added] + added);
  }
  conv.weights = std::move(weights);
  conv.bias.insert(conv.bias.end(), extra.bias.begin(), extra.bias.end());
  conv.output.channels += added;
  if (conv.depthwise) conv.input.channels += added;
}

/// Moves `guest`'s channels into `host`, which leaves `guest` without readers.
void merge(const Readers& readers_of, const Branch& host, const Branch& guest) {
  const int old_tensor = guest.back()->output.tensor;
  for (Step* reader : readers_of[old_tensor]) {
    auto& elementwise = std::get<Elementwise>(*reader);
    for (View* view : {&elementwise.a, &elementwise.b}) {
      if (view->tensor != old_tensor) continue;
      view->tensor = host.back()->output.tensor;
      view->offset += host.back()->output.channels;
    }
  }
  for (std::size_t i = 0; i < host.size(); ++i) append_outputs(*host[i], *guest[i]);
}

}  // namespace

void merge_narrow_siblings(Program& program) {
  const Readers readers_of = find_readers(program);
  std::vector<Branch> hosts;
  for (Step& step : program.steps) {
    const Branch branch = branch_from(readers_of, step);
    if (branch.empty()) continue;
    // The host must be complete before the guest's readers run.
    const auto host = std::ranges::find_if(
        hosts, [&](const Branch& other) { return can_share(other, branch) && other.back() < branch.back(); });
    if (host == hosts.end()) {
      hosts.push_back(branch);
    } else {
      merge(readers_of, *host, branch);
    }
  }
  remove_dead_steps(program);
}

}  // namespace mien::graph
