#include <gmock/gmock.h>

#include "support/random.h"
#include "track/box_follower.h"
#include "track/camera_motion.h"

namespace mien::track {
namespace {

/// Smooth blotches without end.
class Texture {
 public:
  Texture(int seed, float grain)
      : greys_(test::Random(seed).ints(std::size_t{kSide} * kSide, 256)), grain_(grain) {}

  float at(Point place) const {
    const Point cell = {place.x / grain_ + 1024, place.y / grain_ + 1024};
    const auto grey = [&](int right, int down) {
      return static_cast<float>(greys_[(static_cast<int>(cell.y) + down) % kSide * kSide +
                                       (static_cast<int>(cell.x) + right) % kSide]);
    };
    const Point share = {cell.x - std::floor(cell.x), cell.y - std::floor(cell.y)};
    return std::lerp(std::lerp(grey(0, 0), grey(1, 0), share.x), std::lerp(grey(0, 1), grey(1, 1), share.x),
                     share.y);
  }

 private:
  static constexpr int kSide = 64;
  std::vector<int> greys_;
  float grain_;
};

/// The background as the camera shows it, with a thing before it.
GreyPicture scene_with(const Transform& screen_from_scene, const Box& thing) {
  static const Texture background(1, 7);
  static const Texture surface(2, 1);
  GreyPicture picture = {{160, 120}};
  const Transform scene_from_screen = screen_from_scene.inverse();
  for (int i = 0; i < 160 * 120; ++i) {
    const int row = i / 160;
    const Point pixel = {static_cast<float>(i % 160), static_cast<float>(row)};
    const Point within = {(pixel.x - thing.x) / thing.width, (pixel.y - thing.y) / thing.height};
    const bool is_thing = within.x >= 0 && within.x < 1 && within.y >= 0 && within.y < 1;
    picture.pixels.push_back(static_cast<std::uint8_t>(is_thing ? surface.at({6 * within.x, 4 * within.y})
                                                                : background.at(scene_from_screen(pixel))));
  }
  return picture;
}

TEST(CameraMotion, FindsAPanAndAZoomBehindAThingThatStays) {
  const Box thing = {50, 30, 45, 50};
  for (int seed = 0; seed < 20; ++seed) {
    test::Random random(seed);
    const float zoom = random.uniform(0.98F, 1.02F);
    const Transform truth = {zoom, 0, random.uniform(-8, 8), 0, zoom, random.uniform(-6, 6)};
    const Transform found = camera_motion(scene_with({}, thing), scene_with(truth, thing));
    for (const Point place : {Point{20, 20}, {140, 100}}) {
      EXPECT_NEAR(found(place).x, truth(place).x, 0.6) << seed;
      EXPECT_NEAR(found(place).y, truth(place).y, 0.6) << seed;
    }
  }
}

TEST(FollowBox, StaysOnAThingThatMovesAndGrowsAndEndsWhenItIsGone) {
  const auto thing = [](int frame) {
    const auto time = static_cast<float>(frame);
    return frame < 40 ? Box{15 + 2 * time, 50 + 20 * std::sin(time / 6), 30 + time / 4, 18 + 0.15F * time}
                      : Box{-9, -9, 1, 1};
  };
  int frame = 0;
  const std::vector<Box> boxes = follow_box(scene_with({}, thing(0)), thing(0), [&] {
    return ++frame < 200 ? std::optional(scene_with({}, thing(frame))) : std::nullopt;
  });
  ASSERT_THAT(boxes.size(), testing::AllOf(testing::Ge(39U), testing::Lt(70U)));
  for (int i = 1; i < 40; ++i) {
    EXPECT_GT(overlap_area(boxes[i - 1], thing(i)), 0.85F * area(thing(i))) << i;
    EXPECT_LT(area(boxes[i - 1]), 1.5F * area(thing(i))) << i;
  }
}

}  // namespace
}  // namespace mien::track
