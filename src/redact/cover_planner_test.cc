#include "redact/cover_planner.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include "redact/boxes.h"

namespace mien::redact {
namespace {

TrackLog empty_log() { return TrackLog(UniqueFd(memfd_create("log", MFD_CLOEXEC))); }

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
                  {0, 0, 20, 20},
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
  next_is(76, 215);
  next_is(76, 208);
  next_is(85, 227);
  next_is(76, 227);  // A faint face earns nothing.
}

}  // namespace
}  // namespace mien::redact
