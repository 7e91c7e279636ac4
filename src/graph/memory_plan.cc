#include "graph/memory_plan.h"

#include <algorithm>

namespace mien::graph {
namespace {

/// The maps that a convolution or pooling reads and writes; nothing for other steps.
std::optional<std::pair<FeatureMap, FeatureMap>> maps_of(const Step& step) {
  if (const auto* conv = std::get_if<Conv>(&step)) return std::pair(conv->input, conv->output);
  if (const auto* pool = std::get_if<Pool>(&step)) return std::pair(pool->input, pool->output);
  return std::nullopt;
}

struct Lifetime {
  int tensor = -1;
  int born = -1;  ///< The index of a chain.
  int dies = -1;
  std::int64_t size = 0;
};

std::vector<Lifetime> find_lifetimes(const Program& program, std::span<const Chain> chains) {
  std::vector<Lifetime> lives(program.tensors.size());
  for (int time = 0; time < std::ssize(chains); ++time) {
    for (int step = chains[time].first; step <= chains[time].last(); ++step) {
      for (const int tensor : inputs_of(program.steps[step])) lives[tensor].dies = time;
    }
    const int tensor = output_of(program.steps[chains[time].last()]);
    if (lives[tensor].born < 0 && program.tensors[tensor].role == Role::kActivation) {
      lives[tensor] = {tensor, time, time,
                       round_up(program.tensors[tensor].elements, MemoryPlan::kAlignment)};
    }
    lives[tensor].dies = time;
  }
  std::erase_if(lives, [](const Lifetime& life) { return life.born < 0; });
  return lives;
}

}  // namespace

std::vector<Chain> find_chains(const Program& program, const std::function<bool(Chain)>& extends) {
  const std::vector<int> readers = count_readers(program);
  const auto feeds = [&](const Step& step, const Step& next) {
    const auto before = maps_of(step);
    const auto after = maps_of(next);
    if (!before || !after) return false;
    const FeatureMap& out = before->second;
    const FeatureMap& in = after->first;
    return out.tensor == in.tensor && readers[out.tensor] == 1 && out.height == in.height &&
           out.width == in.width && out.count == in.count;
  };
  std::vector<Chain> chains;
  for (int step = 0; step < std::ssize(program.steps); ++step) {
    if (step > 0 && feeds(program.steps[step - 1], program.steps[step]) && extends(chains.back())) {
      ++chains.back().count;
    } else {
      chains.push_back({step});
    }
  }
  return chains;
}

MemoryPlan plan_memory(const Program& program, std::span<const Chain> chains) {
  std::vector<Lifetime> lives = find_lifetimes(program, chains);
  std::ranges::stable_sort(lives, std::greater(), &Lifetime::size);

  // Greedy by size: the largest tensor first, each in the lowest gap among the tensors that are live at the
  // same time.
  MemoryPlan plan{std::vector<std::int64_t>(program.tensors.size(), -1)};
  std::vector<Lifetime> placed;  // By offset.
  for (const Lifetime& life : lives) {
    std::int64_t offset = 0;
    for (const Lifetime& other : placed) {
      if (other.dies < life.born || life.dies < other.born) continue;
      if (offset + life.size <= plan.offsets[other.tensor]) break;
      offset = std::max(offset, plan.offsets[other.tensor] + other.size);
    }
    plan.offsets[life.tensor] = offset;
    plan.size = std::max(plan.size, offset + life.size);
    const auto start_of = [&](const Lifetime& other) { return plan.offsets[other.tensor]; };
    placed.insert(std::ranges::upper_bound(placed, offset, {}, start_of), life);
  }
  return plan;
}

}  // namespace mien::graph
