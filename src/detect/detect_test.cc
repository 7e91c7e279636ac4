#include <algorithm>
#include <cmath>

#include "detect/selection.h"
#include "detect/tiling.h"
#include "support/files.h"
#include "support/random.h"

namespace mien::detect {
namespace {

TEST(Tiling, EveryFaceIsSeenWholeAtASizeThatTheNetworkKnows) {
  for (int seed = 0; seed < 3000; ++seed) {
    test::Random random(seed);
    const Size picture = {random.between(20, 9000), random.between(20, seed % 2 == 0 ? 7000 : 300)};
    const auto shorter = static_cast<float>(std::min(picture.width, picture.height));
    const float side = std::exp(random.uniform(std::log(12.F), std::log(shorter)));
    const Box face = {random.uniform(0, static_cast<float>(picture.width) - side),
                      random.uniform(0, static_cast<float>(picture.height) - side), side, side};
    const int min_face = random.chance(0.5F) ? 0 : static_cast<int>(side);
    const auto sees_face = [&](const Tile& tile) {
      const float scale = std::pow(4.F, static_cast<float>(tile.level));
      const Box seen = {face.x / scale - static_cast<float>(tile.left),
                        face.y / scale - static_cast<float>(tile.top), side / scale, side / scale};
      const Box whole = {0, 0, static_cast<float>(tile.size.width), static_cast<float>(tile.size.height)};
      return seen.width >= 12 && seen.width <= 256 && tile.owns(seen) &&
             overlap_area(seen, whole) > 0.999F * area(seen);
    };
    const std::vector<Tile> tiles = plan_tiles(picture, min_face, 32);
    ASSERT_TRUE(std::ranges::any_of(tiles, sees_face)) << "seed " << seed;
    for (const Tile& tile : tiles) {
      ASSERT_TRUE(tile.size.width % 32 == 0 && tile.size.height % 32 == 0 && tile.left >= 0 && tile.top >= 0);
      ASSERT_LT(tile.size.width * tile.size.height, 2'600'000) << "seed " << seed;
    }
  }
}

TEST(Tiling, AFullHdFrameIsOneTileOnEachLevel) {
  const std::vector<Tile> tiles = plan_tiles({1920, 1080}, 0, 32);
  ASSERT_EQ(tiles.size(), 3U);
  EXPECT_EQ(tiles[0].size, (Size{1920, 1088}));
}

Proposal proposal(Box box, float score, int level) {
  return {{.box = box, .score = score}, box.width / std::pow(4.F, static_cast<float>(level)), level};
}

std::vector<float> scores_of(const std::vector<Face>& faces) {
  std::vector<float> scores(faces.size());
  std::ranges::transform(faces, scores.begin(), &Face::score);
  return scores;
}

TEST(Suppression, KeepsTheLevelThatSawAFaceBest) {
  const Box large = {0, 0, 500, 500};
  EXPECT_THAT(scores_of(suppress_overlaps({proposal(large, 0.9F, 0), proposal(large, 0.85F, 1)})),
              testing::ElementsAre(0.85F));
  const Box small = {0, 0, 100, 100};
  EXPECT_THAT(scores_of(suppress_overlaps({proposal(small, 0.85F, 0), proposal(small, 0.9F, 1)})),
              testing::ElementsAre(0.85F));
}

TEST(Suppression, DropsAPartOfALargeFaceButNotASmallFaceInFrontOfIt) {
  const std::vector<Face> faces =
      suppress_overlaps({proposal({0, 0, 900, 900}, 0.95F, 1), proposal({50, 50, 400, 400}, 0.85F, 0),
                         proposal({600, 600, 150, 150}, 0.9F, 0)});
  EXPECT_THAT(scores_of(faces), testing::ElementsAre(0.95F, 0.9F));
}

TEST(Dominance, WeighsSizeAgainstNearnessToTheCentre) {
  constexpr Size kPicture = {1000, 1000};
  const auto face = [](float x, float y, float side) {
    return Face{{x - side / 2, y - side / 2, side, side}};
  };
  const auto dominant = [&](const std::vector<Face>& faces) {
    const Dominance dominance = find_dominant(faces, kPicture);
    return dominance.tied ? -1 : static_cast<int>(dominance.index);
  };
  EXPECT_EQ(dominant({face(850, 450, 450), face(500, 500, 350)}), 1);
  EXPECT_EQ(dominant({face(280, 400, 400), face(520, 480, 60)}), 0);
  EXPECT_EQ(dominant({face(300, 500, 200), face(700, 500, 205)}), -1);
}

}  // namespace
}  // namespace mien::detect
