#include "redact/cover_planner.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include "redact/boxes.h"

namespace mien::redact {
namespace {

TrackLog empty_log() { return TrackLog(UniqueFd(memfd_create("log", MFD_CLOEXEC))); }

constexpr int kReach = 10;

/// `frame_at` gives what is seen in each frame, of 1000 by 1000 pixels.
std::vector<FramePlan> plan_frames(int count, const std::function<FrameBoxes(int)>& frame_at) {
  TrackLog log = empty_log();
  for (int frame = 0; frame < count; ++frame) log.append(frame_at(frame));
  const std::set<int> always_covered;
  CoverPlanner planner(log, {{1000, 1000}, kReach, 0.6F}, always_covered);
  std::vector<FramePlan> plans;
  while (std::optional<FramePlan> plan = planner.next()) plans.push_back(std::move(*plan));
  return plans;
}

bool covers(const FramePlan& plan, const Box& face) {
  return std::ranges::any_of(plan.covers,
                             [&](const Cover& cover) { return share_within(face, cover.box) > 0.999F; });
}

TEST(CoverPlanner, FillsGapsAndExtendsBothWaysWithinAScene) {
  const auto face = [](int frame) { return Box{100 + 10.F * static_cast<float>(frame), 100, 40, 50}; };
  const std::vector<FramePlan> plans = plan_frames(40, [&](int frame) {
    FrameBoxes seen = {frame == 30};
    if (frame == 16 || frame == 17 || frame == 24 || frame == 25) seen.faces = {{1, face(frame), 0.9F}};
    return seen;
  });
  ASSERT_EQ(plans.size(), 40U);
  for (int frame = 0; frame < 40; ++frame) {
    const bool is_reached = frame >= 16 - kReach && frame < 30;
    EXPECT_EQ(plans[frame].covers.size(), is_reached ? 1U : 0U) << frame;
    EXPECT_EQ(covers(plans[frame], face(frame)), is_reached) << frame;
  }
}

TEST(CoverPlanner, FollowsTheCameraThroughAGapBetweenTwoTracks) {
  // The camera swings away and back, so a straight line between the detections would miss.
  const auto swing = [](int frame) {
    return 12.F * static_cast<float>(std::max(20 - std::abs(frame - 25), 0));
  };
  const auto face = [&](int frame) { return Box{100 + swing(frame), 100, 40, 50}; };
  const std::vector<FramePlan> plans = plan_frames(50, [&](int frame) {
    FrameBoxes seen = {false, {}, {1, 0, swing(frame) - swing(frame - 1), 0, 1, 0}};
    if (frame < 5 || frame > 45) seen.faces = {{frame < 5 ? 1 : 2, face(frame), 0.9F}};
    return seen;
  });
  for (int frame = 0; frame < 50; ++frame) {
    EXPECT_TRUE(covers(plans[frame], face(frame))) << frame;
    EXPECT_LT(plans[frame].covers.at(0).box.width, 120) << frame;
  }
}

TEST(CoverPlanner, LeavesNoCoverBehindAFaceThatHasLeftThePicture) {
  const std::vector<FramePlan> plans = plan_frames(20, [&](int frame) {
    return frame < 6 ? FrameBoxes{false, {{1, {110 - 20.F * static_cast<float>(frame), 100, 40, 50}, 0.9F}}}
                     : FrameBoxes();
  });
  EXPECT_FALSE(plans[7].covers.empty());
  for (int frame = 10; frame < 20; ++frame) EXPECT_THAT(plans[frame].covers, testing::IsEmpty()) << frame;
}

TEST(CoverPlanner, JudgesATrackAsAWhole) {
  // A track of these scores, from frame 20 on. The mesh has looked at its first face.
  const auto frames_covered = [](const std::vector<float>& scores, float mesh) {
    const std::vector<FramePlan> plans = plan_frames(60, [&](int frame) {
      if (frame < 20 || frame >= 20 + std::ssize(scores)) return FrameBoxes();
      return FrameBoxes{false,
                        {{.track = 1,
                          .box = {100, 100, 60, 80},
                          .score = scores[frame - 20],
                          .mesh = frame == 20 ? mesh : NAN}}};
    });
    EXPECT_TRUE(std::ranges::any_of(plans, [](const FramePlan& plan) { return !plan.risks.empty(); }));
    return std::ranges::count_if(plans, [](const FramePlan& plan) { return !plan.covers.empty(); });
  };
  EXPECT_EQ(frames_covered({0.5F, 0.5F, 0.9F}, -8), 3 + 2 * kReach);
  EXPECT_EQ(frames_covered({0.5F, 0.5F, 0.5F}, 8), 3 + 2 * kReach);
  EXPECT_EQ(frames_covered({0.5F, 0.7F, 0.5F}, NAN), 3 + 2 * (kReach / 4));
  EXPECT_EQ(frames_covered(std::vector(9, 0.5F), NAN), 9 + 2 * (kReach / 4));
  EXPECT_EQ(frames_covered({0.5F, 0.7F, 0.5F}, -8), 1);
  EXPECT_EQ(frames_covered({0.5F, 0.5F, 0.5F}, NAN), 0);
  EXPECT_EQ(frames_covered(std::vector(9, 0.5F), -8), 0);
}

/// One face that stands still, a letter for each frame: c is clear, w is so on weaker evidence, x must be
/// covered, ? is undecided, and . is not detected. A capital is a second track in the same place. Returns _
/// where it is left clear, and # elsewhere.
std::string covered_frames(std::string_view verdicts) {
  TrackLog log = empty_log();
  for (const char letter : verdicts) {
    const Decision decision = letter == 'c' || letter == 'w' ? Decision::kClear
                              : letter == '?'                ? Decision::kUndecided
                                                             : Decision::kCover;
    log.append({false,
                {{letter == 'X' ? 2 : 1,
                  {100, 100, 20, 20},
                  letter == '.' ? 0 : 0.9F,
                  0,
                  {decision, 0, letter == 'c' ? 0.8F : 0.5F}}}});
  }
  const std::set<int> always_covered;
  CoverPlanner plan(log, {{1000, 1000}, 6, 0.6F}, always_covered);
  std::string covered;
  while (const std::optional<FramePlan> frame = plan.next())
    covered += std::ranges::all_of(frame->covers, &Cover::is_clear) ? '_' : '#';
  return covered;
}

TEST(CoverPlanner, LeavesAFaceClearOnlyByItsOwnFrameOrThoseCloseBy) {
  EXPECT_EQ(covered_frames("ccc?ccc.ccc"), "___________");
  EXPECT_EQ(covered_frames("???ccccc???"), "###_____###");
  EXPECT_EQ(covered_frames("...ccccc..."), "###_____###");
  EXPECT_EQ(covered_frames("ccc?????ccc"), "___#####___");
  EXPECT_EQ(covered_frames("?????c?????"), "###########");
}

TEST(CoverPlanner, CoversAFaceThatTurnsIntoSomeoneElseUntilTheEvidenceLevelsOff) {
  EXPECT_EQ(covered_frames("xxxxcccccccc"), "########____");
  EXPECT_EQ(covered_frames("ccccccccXXXX"), "____########");
  EXPECT_EQ(covered_frames("xxxx??wwwwwwcccc"), "############____");
  EXPECT_EQ(covered_frames("cccwwwwwwccc"), "____________");
}

TEST(CoverPlanner, AMarginGivesWayToAFaceThatStaysClearAndAFaceNever) {
  TrackLog log = empty_log();
  const Box covered = {100, 100, 100, 100};
  for (const Box& clear : {Box{215, 110, 100, 100}, Box{150, 110, 100, 100}, Box{90, -15, 100, 100}})
    log.append({false, {{1, covered, 0.9F}, {2, clear, 0.9F, 0, {Decision::kClear}}}});
  log.append({false, {{1, covered, 0.9F}, {2, {215, 110, 100, 100}, 0.5F, 0, {Decision::kClear}}}});
  const std::set<int> always_covered;
  CoverPlanner plan(log, {{1000, 1000}, 4, 0.6F}, always_covered);
  const auto next_is = [&](float top, float right) {
    const Box box = plan.next().value().covers.at(0).box;
    EXPECT_THAT((std::array{box.x, box.y, box.x + box.width, box.y + box.height}),
                testing::ElementsAre(73, top, right, 224));
  };
  next_is(61, 215);
  next_is(61, 208);
  next_is(85, 227);
  next_is(61, 227);  // A faint face earns nothing.
}

}  // namespace
}  // namespace mien::redact
