#include <gmock/gmock.h>

#include "base/error.h"
#include "redact/doubts.h"
#include "redact/plan_editor.h"
#include "redact/plan_file.h"
#include "redact/roster.h"
#include "support/random.h"

namespace mien::redact {
namespace {

constexpr int kPlannedFrames = 40;

RedactionPlan::Track random_track(test::Random& random, int id) {
  RedactionPlan::Track track = {id, random.chance(0.3F), random.chance(0.7F)};
  for (int frame = random.between(0, kPlannedFrames - 1); frame < kPlannedFrames;
       frame += random.between(1, 3)) {
    const Box box = {random.uniform(-50, 500), random.uniform(-50, 500), random.uniform(1, 99),
                     random.uniform(1, 99)};
    track.places.push_back({frame, checked_box(box), random.chance(0.3F)});
  }
  settle_best_frame(track);
  return track;
}

RedactionPlan random_plan(test::Random& random) {
  RedactionPlan plan = {{{"a \"b\"\n.mp4", "0f", 640, 480}}};
  for (int frame = 0; frame < kPlannedFrames; ++frame) plan.times.push_back(frame * 1001. / 30'000);
  plan.look = {CoverStyle::kPixelate, CoverShape::kEllipse, true, random.uniform(0, 1)};
  for (int id = 1; id < 9; id += random.between(1, 3)) plan.tracks.push_back(random_track(random, id));
  plan.doubts = {{Doubt::Kind::kFaint, 1, {2, 5}, random.uniform(0, 1), 3, {1, 2, 3, 4}}};
  return plan;
}

TEST(PlanFile, KeepsEveryBoxTimeAndDecision) {
  for (int seed = 0; seed < 30; ++seed) {
    test::Random random(seed);
    const RedactionPlan plan = random_plan(random);
    const RedactionPlan read = decode_plan(encode_plan(plan));
    EXPECT_EQ(read.times, plan.times);
    EXPECT_EQ(read.sources.at(0).name, plan.sources[0].name);
    EXPECT_EQ(read.look.margin, plan.look.margin);
    for (int frame = 0; frame < kPlannedFrames; ++frame) {
      EXPECT_TRUE(
          std::ranges::equal(areas_in(read, frame), areas_in(plan, frame), [](const Area& a, const Area& b) {
            return std::tie(a.track, a.box.x, a.box.y, a.box.width, a.box.height, a.is_clear, a.is_drawn) ==
                   std::tie(b.track, b.box.x, b.box.y, b.box.width, b.box.height, b.is_clear, b.is_drawn);
          }));
    }
    EXPECT_EQ(encode_plan(read), encode_plan(plan));
  }
}

TEST(PlanEditor, SavesEachEditAndUndoesAnySequence) {
  for (int seed = 0; seed < 20; ++seed) {
    test::Random random(seed);
    const RedactionPlan first = random_plan(random);
    std::string saved = encode_plan(first);
    PlanEditor editor(first, [&](const RedactionPlan& plan) { saved = encode_plan(plan); });
    std::vector<std::string> before;
    for (int edit = 0; edit < 15; ++edit) {
      before.push_back(saved);
      const std::vector<RedactionPlan::Track> tracks = editor.plan()->tracks;
      const int kind = tracks.empty() ? 0 : random.between(0, 3);
      if (kind == 0) editor.add(random_track(random, 0));
      if (kind == 1) editor.set_look({.margin = random.uniform(0, 1)});
      if (kind >= 2) {
        editor.change(tracks[random.between(0, static_cast<int>(tracks.size()) - 1)].id,
                      [&](RedactionPlan::Track& track) {
                        track.places =
                            kind == 2 ? random_track(random, 0).places : std::vector<RedactionPlan::Place>();
                      });
      }
      EXPECT_EQ(saved, encode_plan(*editor.plan()));
      EXPECT_EQ(saved, encode_plan(decode_plan(saved)));
    }
    for (; editor.can_undo(); before.pop_back()) {
      editor.undo();
      EXPECT_EQ(saved, before.back());
    }
    EXPECT_THAT(before, testing::IsEmpty());
  }
}

TEST(PlanEditor, MakesNoEditThatCannotBeSaved) {
  test::Random random(0);
  const RedactionPlan plan = random_plan(random);
  PlanEditor editor(plan, [](const RedactionPlan& /*plan*/) { fail("the disk is full"); });
  EXPECT_THROW(editor.change(1, [](RedactionPlan::Track& track) { track.places.clear(); }), Error);
  EXPECT_EQ(encode_plan(*editor.plan()), encode_plan(plan));
  EXPECT_FALSE(editor.can_undo());
}

TEST(DoubtList, StaysShortAndKeepsTheRiskiest) {
  for (const int frames : {1, 30, 500, 3000}) {
    test::Random random(frames);
    std::vector<double> times;
    DoubtList list;
    float riskiest = 0;
    for (int frame = 0; frame < frames; ++frame) {
      times.push_back(frame / 25.);
      const Risk risk = {Doubt::Kind::kFaint,
                         1,
                         {100.F * static_cast<float>(random.between(0, 5)), 0, 20, 20},
                         random.uniform(0.1F, 1)};
      riskiest = std::max(riskiest, risk.risk);
      list.add(frame, risk, 10);
    }
    const std::vector<Doubt> doubts = list.shortlist(times);
    std::int64_t spanned = 0;
    for (const Doubt& doubt : doubts) {
      spanned += doubt.moment.last_frame - doubt.moment.first_frame + 1;
      EXPECT_THAT(doubt.frame, testing::AllOf(testing::Ge(doubt.moment.first_frame),
                                              testing::Le(doubt.moment.last_frame)));
    }
    EXPECT_EQ(doubts.at(0).risk, riskiest);
    EXPECT_TRUE(std::ranges::is_sorted(doubts, std::greater(), &Doubt::risk));
    EXPECT_LE(std::ssize(doubts), std::max(5, frames * 12 / 25 / 60));
    EXPECT_LT(10 * spanned, std::max(frames, 11));
  }
}

TEST(Roster, JoinsThePiecesOfOnePersonUnlessTheyMeet) {
  Roster roster(/*keeps_places=*/true);
  for (const auto& [frame, track] : {std::pair{0, 7}, {1, 7}, {1, 8}, {5, 9}, {6, 10}})
    roster.add(frame, {track, {0, 0, 9, 9}});
  const auto like = [](std::vector<float> embedding) { return Face{.embedding = std::move(embedding)}; };
  const Likenesses likenesses = {{7, like({1, 0})}, {8, like({1, 0})}, {9, like({0, 1})}, {10, like({1, 0})}};
  const std::map<int, int> numbers = roster.join(likenesses, {compute::Metric::kDot, 0.28F, 0.066F});
  EXPECT_EQ(numbers, (std::map<int, int>{{7, 1}, {8, 2}, {9, 3}, {10, 1}}));
  EXPECT_EQ(roster.take_tracks(numbers).at(0).places.size(), 3U);
}

}  // namespace
}  // namespace mien::redact
