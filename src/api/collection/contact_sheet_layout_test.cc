#include "api/collection/contact_sheet_layout.h"

#include <gmock/gmock.h>

#include <random>

namespace mien::collection {
namespace {

TEST(SheetPlan, KeepsToItsBudgetAndShowsPeopleFirst) {
  std::mt19937 random(5);
  std::vector<store::ListedPhoto> photos(3000);
  for (store::ListedPhoto& listed : photos) {
    const std::int64_t group = 1 + random() % (1 + random() % 900);
    listed.photo.faces = {{.score = 1, .group = group}};
    if (group % 100 == 0) listed.photo.faces[0].identity = {std::to_string(group), group};
  }
  for (const std::size_t budget : {40, 1000, 2000, 5000}) {
    const SheetPlan plan = plan_sheet(photos, budget);
    std::size_t shown = 0;
    std::size_t faces = 0;
    for (const Section& section : plan.sections) {
      EXPECT_GE(section.shown.size(), std::min<std::size_t>(section.faces, 2));
      shown += section.shown.size();
      faces += section.faces;
    }
    EXPECT_LE(shown, budget);
    EXPECT_EQ(faces == photos.size(), plan.left_out == 0);
    EXPECT_EQ(plan.sections[0].kind, Section::Kind::kPerson);
    EXPECT_TRUE(std::ranges::is_sorted(plan.sections, {}, &Section::kind));
  }
}

}  // namespace
}  // namespace mien::collection
