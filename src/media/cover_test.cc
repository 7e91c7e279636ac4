#include "media/cover.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace mien::media {
namespace {

/// Stripes of `level` and its opposite, which have one mean whatever the level.
Image striped_picture(int level) {
  Image image(120, 120);
  for (int y = 0; y < image.height(); ++y)
    std::fill_n(image.row(y), image.width() * kRgb, y % 2 == 0 ? level : 255 - level);
  return image;
}

TEST(Cover, KeepsOnlyTheMeansOfItsQuarters) {
  for (const CoverStyle style : {CoverStyle::kBlur, CoverStyle::kPixelate}) {
    Image strong = striped_picture(0);
    Image weak = striped_picture(100);
    cover(strong, {0, 0, 120, 120}, style);
    cover(weak, {0, 0, 120, 120}, style);
    EXPECT_TRUE(std::ranges::equal(strong.bytes(), weak.bytes()));
  }
}

TEST(Cover, NeverWrapsAroundBlackOrWhite) {
  for (const int level : {0, 255}) {
    Image image(120, 120);
    std::ranges::fill(image.bytes(), level);
    cover(image, {-7.5F, -3.25F, 140, 130}, CoverStyle::kPixelate);
    for (const int sample : image.bytes()) ASSERT_LT(std::abs(sample - level), 128);
  }
}

TEST(Cover, ABoxOutsideThePictureChangesNothing) {
  Image image = striped_picture(0);
  for (const Box& box : {Box{-90, 10, 50, 50}, Box{10, 130, 50, 50}, Box{10, 10, 0, 0}})
    cover(image, box, CoverStyle::kBlur);
  Image untouched = striped_picture(0);
  EXPECT_TRUE(std::ranges::equal(image.bytes(), untouched.bytes()));
}

}  // namespace
}  // namespace mien::media
