#include "api/watch/visits.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

namespace mien::engine {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// People are the axes of the embedding. Those who are `named` are enrolled as A, B and so on.
struct Look {
  int who = 0;
  bool named = true;
  float quality = 1;
  float x = 0;
};

class VisitsTest : public testing::Test {
 protected:
  static constexpr int kPeople = 4;

  void show(double seconds, const std::vector<Look>& looks) {
    for (const double end = now + seconds - 0.01; now < end;) {
      now += 0.1;
      std::vector<Sighting> sightings;
      for (const Look& look : looks) {
        Face& face = sightings.emplace_back(Sighting{{.box = {look.x, 0, 100, 100}, .score = 0.9F}}).face;
        if (visits.is_expected(face.box, now, 0.35)) continue;
        face.embedding.resize(kPeople + 1);
        face.embedding[look.quality < embed::kPoorQuality ? kPeople : look.who] = 1;
        face.quality = look.quality;
        face.similarity = look.named ? 0.7F : 0.1F;
        if (look.named)
          face.identity = {std::string(1, static_cast<char>('A' + look.who)), look.who + 1, 0.7F};
      }
      visits.add_frame(now, std::move(sightings), {{.pair_threshold = 0.28F, .rise = 0.066F}, 0.25F});
    }
  }

  double now = 0;
  std::int64_t last_id = 0;
  std::vector<std::string> told;
  Visits visits{
      10, last_id, [this](const WatchEvent& event, double /*time*/, const Image& /*picture*/) {
        constexpr std::array kKinds = {"arrived", "named", "left"};
        told.push_back(fmt::format("{} {} {}", event.visit, event.identity ? event.identity->name : "?",
                                   kKinds.at(static_cast<std::size_t>(event.kind))));
      }};
};

TEST_F(VisitsTest, OneLookIsNoArrival) {
  show(0.1, {{}});
  show(20, {});
  EXPECT_THAT(told, IsEmpty());
  EXPECT_TRUE(visits.empty());
}

TEST_F(VisitsTest, APoorFaceThatIsRecognisedAMomentLaterWasNoStranger) {
  show(1, {{.named = false, .quality = 0.1F}});
  show(1, {{.named = false, .quality = 0.4F}});
  show(1, {{}});
  show(11, {});
  EXPECT_THAT(told, ElementsAre("1 A arrived", "1 A left"));
}

TEST_F(VisitsTest, AStrangerWhoIsRecognisedLateDoesNotArriveAgain) {
  show(5, {{.named = false, .quality = 0.1F}});
  show(3, {{}});
  show(11, {});
  EXPECT_THAT(told, ElementsAre("1 ? arrived", "1 A named", "1 A left"));
}

TEST_F(VisitsTest, SomeoneWhoTurnsAwayElsewhereStays) {
  show(1, {{}});
  show(30, {{.named = false, .quality = 0.1F, .x = 500}});
  show(1, {{.x = 500}});
  EXPECT_THAT(told, ElementsAre("1 A arrived"));
}

TEST_F(VisitsTest, APoorFaceBesideSomeoneIsAnotherPerson) {
  show(4, {{}, {.who = 1, .named = false, .quality = 0.1F, .x = 500}});
  EXPECT_THAT(told, ElementsAre("1 A arrived", "2 ? arrived"));
}

TEST_F(VisitsTest, SomeoneOutOfSightExplainsOnlyOnePoorFace) {
  show(1, {{}});
  show(4,
       {{.named = false, .quality = 0.1F, .x = 500}, {.who = 1, .named = false, .quality = 0.1F, .x = 900}});
  EXPECT_THAT(told, ElementsAre("1 A arrived", "2 ? arrived"));
}

TEST_F(VisitsTest, AStrangerInSomeonesPlaceDoesNotInheritTheName) {
  show(1, {{}});
  show(0.9, {{.who = 1, .named = false}});
  EXPECT_THAT(told, ElementsAre("1 A arrived", "2 ? arrived"));
}

TEST_F(VisitsTest, AMirrorAddsNobody) {
  show(5, {{}, {.x = 500}});
  show(11, {});
  EXPECT_THAT(told, ElementsAre("1 A arrived", "1 A left"));
}

TEST_F(VisitsTest, TimeWithoutFramesIsNoAbsence) {
  show(1, {{}});
  show(1, {});
  now += 50;
  show(1, {});
  show(1, {{}});
  EXPECT_THAT(told, ElementsAre("1 A arrived"));
}

TEST_F(VisitsTest, FlickeringFacesThatChangePlacesArriveAndLeaveOnce) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    told.clear();
    std::array<float, kPeople> seats = {0, 300, 600, 900};
    for (int scene = 0; scene < 20; ++scene) {
      std::ranges::shuffle(seats, random);
      std::vector<Look> looks;
      for (int who = 0; who < kPeople; ++who) {
        const bool is_clear = scene % 4 == 0 || random() % 2 == 0;
        if (is_clear || random() % 2 == 0)
          looks.push_back({who, is_clear && who < 2, is_clear ? 1 : 0.1F, seats[who]});
      }
      show(0.1 * static_cast<double>(5 + random() % 10), looks);
      show(0.1 * static_cast<double>(random() % 5), {});
    }
    show(11, {});
    EXPECT_EQ(told.size(), 2 * kPeople) << "seed " << seed << ": " << testing::PrintToString(told);
  }
}

}  // namespace
}  // namespace mien::engine
