#include <gmock/gmock.h>

#include "backends/reference/video.h"
#include "support/random.h"
#include "track/association.h"
#include "track/shot_boundary.h"

namespace mien::track {
namespace {

Frame blotches(int seed, int shift = 0, int light = 0) {
  constexpr FrameFormat kFormat = {{160, 120}};
  const std::vector<int> greys = test::Random(seed).ints(100, 150);
  Frame frame = {kFormat, std::vector<std::uint8_t>(kFormat.bytes())};
  for (int i = 0; i < 160 * 120; ++i)
    frame.bytes[i] = greys[i / 160 / 30 * 10 + (i % 160 + shift) / 30 % 10] + light;
  return frame;
}

TEST(ShotDetector, TellsACutFromAPanAndAFlash) {
  ShotDetector cuts;
  const auto is_cut = [&](const Frame& frame) {
    return cuts.is_cut(reference::sample_luma({compute::host_address(frame.bytes.data()), frame.format}),
                       frame.format.size);
  };
  for (int shift = 0; shift < 40; shift += 4) EXPECT_FALSE(is_cut(blotches(1, shift)));
  EXPECT_FALSE(is_cut(blotches(1, 40, 100)));
  EXPECT_TRUE(is_cut(blotches(2)));
  EXPECT_FALSE(is_cut(blotches(2)));
}

TEST(PairUp, EmbeddingsOutrankPositions) {
  const embed::Matching matching = {compute::Metric::kDot, 0.28F, 0.066F};
  const auto face = [](float x, std::vector<float> embedding) {
    return Face{.box = {x, 0, 50, 50}, .score = 1, .embedding = std::move(embedding)};
  };
  std::vector<Track> tracks;
  for (const Face& known : {face(0, {1, 0, 0}), face(20, {0, 1, 0})}) {
    Track& track =
        tracks.emplace_back(Track{.id = 1, .state = std::make_shared<int>(), .estimate = {known.box}});
    track.face_template.add(known, matching.metric);
  }
  const auto track_of = [&](const Face& seen) {
    const std::vector<Pairing> pairings = associate({&seen, 1}, tracks, matching);
    return pairings.empty() ? -1 : static_cast<int>(pairings[0].track);
  };
  EXPECT_EQ(track_of(face(2, {})), 0);
  EXPECT_EQ(track_of(face(2, {0, 1, 0})), 1);
  EXPECT_EQ(track_of(face(900, {1, 0, 0})), 0);
  EXPECT_EQ(track_of(face(2, {0, 0, 1})), -1);
}

}  // namespace
}  // namespace mien::track
