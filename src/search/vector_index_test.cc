#include "search/vector_index.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

namespace mien::search {
namespace {

TEST(VectorIndex, HoldsWhatWasAddedAndNotRemoved) {
  std::mt19937 random(7);
  VectorIndex index(2);
  std::map<Id, std::array<float, 2>> expected;
  for (Id id = 1; id <= 500; ++id) {
    expected[id] = {static_cast<float>(random() % 1000), static_cast<float>(id)};
    index.add(id, expected[id]);
    if (random() % 20 != 0) continue;
    const auto divisor = static_cast<Id>(2 + random() % 30);
    index.remove_if([&](Id held) { return held % divisor == 0; });
    std::erase_if(expected, [&](const auto& entry) { return entry.first % divisor == 0; });
  }
  ASSERT_EQ(index.ids().size(), expected.size());
  ASSERT_EQ(index.values().size(), 2 * expected.size());
  for (std::size_t row = 0; const auto& [id, vector] : expected) {
    EXPECT_EQ(index.ids()[row], id);
    EXPECT_THAT(index.row(row++), testing::ElementsAreArray(vector));
  }
}

}  // namespace
}  // namespace mien::search
