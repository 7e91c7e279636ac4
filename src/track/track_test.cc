#include <fcntl.h>
#include <gmock/gmock.h>

#include "backends/reference/video.h"
#include "support/files.h"
#include "support/random.h"
#include "track/association.h"
#include "track/redaction_plan.h"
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

TEST(RedactionPlan, FillsGapsAndExtendsBothWaysWithinAScene) {
  const test::TemporaryFolder folder;
  TrackLog log(UniqueFd(open((folder.path() / "log").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)));
  for (int frame = 0; frame < 20; ++frame) {
    FrameBoxes seen = {frame == 14, {{2, {500, 0, 20, 20}, 0.9F, 0, {Decision::kClear}}}};
    if (frame == 8 || frame == 12)
      seen.faces.push_back({1, {10.F * static_cast<float>(frame), 0, 20, 20}, 0.9F});
    log.append(seen);
  }
  const std::set<int> always_covered;
  RedactionPlan plan(log, 4, 0.6F, always_covered);
  for (int frame = 0; frame < 20; ++frame) {
    const std::vector<Cover> covers = plan.next().value().covers;
    ASSERT_EQ(covers.size(), frame >= 4 && frame < 14 ? 1 : 0) << frame;
    if (covers.empty()) continue;
    EXPECT_FLOAT_EQ(centre(covers[0].box).x, 10.F * static_cast<float>(std::clamp(frame, 8, 12)) + 10);
    EXPECT_EQ(covers[0].doubt.has_value(), frame != 8 && frame != 12);
  }
  EXPECT_FALSE(plan.next());
}

/// One face that stands still, a letter for each frame: c is clear, w is so on weaker evidence, x must be
/// covered, ? is undecided, and . is not detected. A capital is a second track in the same place. Returns _
/// where it is left clear, and # elsewhere.
std::string covered_frames(std::string_view verdicts) {
  const test::TemporaryFolder folder;
  TrackLog log(UniqueFd(open((folder.path() / "log").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)));
  for (const char letter : verdicts) {
    const Decision decision = letter == 'c' || letter == 'w' ? Decision::kClear
                              : letter == '?'                ? Decision::kUndecided
                                                             : Decision::kCover;
    log.append({false,
                {{letter == 'X' ? 2 : 1,
                  {0, 0, 20, 20},
                  letter == '.' ? 0 : 0.9F,
                  0,
                  {decision, 0, letter == 'c' ? 0.8F : 0.5F}}}});
  }
  const std::set<int> always_covered;
  RedactionPlan plan(log, 6, 0.6F, always_covered);
  std::string covered;
  while (const std::optional<FramePlan> frame = plan.next()) covered += frame->covers.empty() ? '_' : '#';
  return covered;
}

TEST(RedactionPlan, LeavesAFaceClearOnlyByItsOwnFrameOrThoseCloseBy) {
  EXPECT_EQ(covered_frames("ccc?ccc.ccc"), "___________");
  EXPECT_EQ(covered_frames("???ccccc???"), "###_____###");
  EXPECT_EQ(covered_frames("...ccccc..."), "###_____###");
  EXPECT_EQ(covered_frames("ccc?????ccc"), "___#####___");
  EXPECT_EQ(covered_frames("?????c?????"), "###########");
}

TEST(RedactionPlan, CoversAFaceThatTurnsIntoSomeoneElseUntilTheEvidenceLevelsOff) {
  EXPECT_EQ(covered_frames("xxxxcccccccc"), "########____");
  EXPECT_EQ(covered_frames("ccccccccXXXX"), "____########");
  EXPECT_EQ(covered_frames("xxxx??wwwwwwcccc"), "############____");
  EXPECT_EQ(covered_frames("cccwwwwwwccc"), "____________");
}

TEST(RedactionPlan, AMarginGivesWayToAFaceThatStaysClearAndAFaceNever) {
  const test::TemporaryFolder folder;
  TrackLog log(UniqueFd(open((folder.path() / "log").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)));
  const Box covered = {100, 100, 100, 100};
  for (const Box& clear : {Box{215, 110, 100, 100}, Box{150, 110, 100, 100}, Box{90, -15, 100, 100}})
    log.append({false, {{1, covered, 0.9F}, {2, clear, 0.9F, 0, {Decision::kClear}}}});
  log.append({false, {{1, covered, 0.9F}, {2, {215, 110, 100, 100}, 0.5F, 0, {Decision::kClear}}}});
  const std::set<int> always_covered;
  RedactionPlan plan(log, 4, 0.6F, always_covered);
  const auto next_is = [&](float top, float right) {
    const Box box = plan.next().value().covers.at(0).box;
    EXPECT_THAT((std::array{box.x, box.y, box.x + box.width, box.y + box.height}),
                testing::ElementsAre(73, top, right, 224));
  };
  next_is(76, 215);
  next_is(76, 208);
  next_is(85, 227);
  next_is(76, 227);  // A faint face earns nothing.
}

}  // namespace
}  // namespace mien::track
