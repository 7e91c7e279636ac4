#include "search/neighbor_graph.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "backends/cpu/cpu.h"

namespace mien::search {
namespace {

class NeighborGraph : public testing::Test {
 protected:
  static constexpr int kDimensions = 32;
  static constexpr int kRows = 4000;

  /// Rows 2i and 2i + 1 have a similarity of about 0.8, and any others of about 0.
  NeighborGraph() {
    std::mt19937 random(5);
    std::normal_distribution<float> normal(0, 1 / std::sqrt(1.25F * kDimensions));
    for (int pair = 0; pair < kRows / 2; ++pair) {
      std::vector<float> centre(kDimensions);
      for (float& value : centre) value = normal(random);
      for (int i = 0; i < 2 * kDimensions; ++i) rows_.push_back(centre[i % kDimensions] + normal(random) / 2);
    }
    std::iota(queries_.begin(), queries_.end(), 0);
  }

  Neighbors graph(double max_exact_pairs, WorkspaceMaker make_workspace = {}) {
    return neighbor_graph(
        workspace_, rows_, kDimensions, queries_,
        {.k = 3, .max_exact_pairs = max_exact_pairs, .make_workspace = std::move(make_workspace)});
  }

  std::vector<float> rows_;
  std::vector<int> queries_ = std::vector<int>(kRows);
  std::shared_ptr<compute::Device> device_ = cpu::open_device();
  compute::Workspace workspace_{device_->make_queue()};
};

TEST_F(NeighborGraph, CellsFindMostOfWhatTheExactSearchFinds) {
  std::erase_if(queries_, [](int row) { return row % 3 == 0; });
  const Neighbors exact = graph(INFINITY);
  const Neighbors partitioned = graph(0);
  std::size_t same_partners = 0;
  std::size_t differences = 0;
  for (std::size_t query = 0; query < queries_.size(); ++query) {
    std::set<int> found;
    for (std::size_t i = 3 * query; i < 3 * query + 3; ++i) {
      found.insert(partitioned[i].row);
      EXPECT_LE(partitioned[i].similarity, exact[i].similarity);
      differences += partitioned[i].row != exact[i].row ? 1 : 0;
    }
    EXPECT_EQ(found.size(), 3);
    same_partners += found.count(queries_[query] ^ 1);
  }
  EXPECT_GT(same_partners, queries_.size() * 9 / 10);
  EXPECT_GT(differences, 0);
}

TEST_F(NeighborGraph, ThreadsThatShareTheCellsFindWhatOneFinds) {
  std::copy_n(rows_.begin(), rows_.size() / 2, rows_.begin() + std::ssize(rows_) / 2);  // For ties.
  const Neighbors alone = graph(0);
  const Neighbors shared = graph(0, [&](int) {
    return std::make_unique<compute::Workspace>(compute::Workspace{device_->make_queue()});
  });
  EXPECT_TRUE(std::ranges::equal(alone, shared, {}, &compute::Neighbor::row, &compute::Neighbor::row));
}

TEST_F(NeighborGraph, EveryCopyOfARowFindsOtherCopies) {
  for (std::size_t i = kDimensions; i < rows_.size(); ++i) rows_[i] = rows_[i - kDimensions];
  EXPECT_THAT(graph(0), testing::Each(testing::Field(&compute::Neighbor::row, testing::Ge(0))));
}

}  // namespace
}  // namespace mien::search
