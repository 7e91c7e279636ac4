#include "media/image/partial_jpeg.h"

#include <gtest/gtest.h>

#include <cstdio>

// This needs <cstdio> first.
#include <jpeglib.h>

#include "compute/pixels.h"
#include "compute/scratch.h"
#include "media/image/decode.h"
#include "support/random.h"

namespace mien::media {
namespace {

/// Waves of colour under grain, far enough from black and white that no sample is clipped.
Image grainy_waves(Size size, test::Random& random) {
  Image image(size.width, size.height);
  const std::vector<std::uint8_t> grain = random.bytes(image.bytes().size());
  for (int y = 0; y < size.height; ++y) {
    for (int at = 0; at < kRgb * size.width; ++at) {
      const int x = at / kRgb;
      image.row(y)[at] = static_cast<std::uint8_t>(
          96 + 40 * std::sin(0.05 * x + at % kRgb) * std::cos(0.04 * y) + 0.25 * grain[y * size.width + x]);
    }
  }
  return image;
}

/// By libjpeg, with a random choice of sampling, tables and restart markers.
std::vector<std::uint8_t> random_jpeg(Size size, test::Random& random) {
  Image image = grainy_waves(size, random);
  jpeg_error_mgr errors{};
  jpeg_compress_struct info{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&info);
  unsigned char* bytes = nullptr;
  unsigned long count = 0;
  jpeg_mem_dest(&info, &bytes, &count);
  info.image_width = size.width;
  info.image_height = size.height;
  info.input_components = kRgb;
  info.in_color_space = JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, random.between(40, 100), TRUE);
  info.comp_info[0].h_samp_factor = random.between(1, 2);
  info.comp_info[0].v_samp_factor = random.between(1, info.comp_info[0].h_samp_factor);
  if (random.between(0, 5) == 0) jpeg_set_colorspace(&info, JCS_GRAYSCALE);
  info.optimize_coding = random.between(0, 1);
  info.restart_interval = random.between(0, 1) * random.between(1, 30);
  jpeg_start_compress(&info, TRUE);
  for (int y = 0; y < size.height; ++y) {
    JSAMPROW row = image.row(y);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, std::free);
  return {bytes, bytes + count};
}

/// Expects small differences from `truth(x, y, channel)`, and next to none on average. The outermost pixels
/// may differ more: their chroma lacks neighbours, and the quarter's may include the encoder's padding.
template <typename Truth>
void expect_near(const Image& image, int most, const Truth& truth) {
  int largest = 0;
  double sum = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int at = 0; at < kRgb * image.width(); ++at) {
      const int difference = std::abs(image.row(y)[at] - truth(at / kRgb, y, at % kRgb));
      const bool is_outermost =
          y == 0 || y == image.height() - 1 || at < kRgb || at / kRgb == image.width() - 1;
      largest = std::max(largest, is_outermost ? difference / 2 : difference);
      sum += difference;
    }
  }
  EXPECT_LE(largest, most);
  EXPECT_LT(sum / static_cast<double>(image.bytes().size()), 1);
}

TEST(PartialJpeg, HasThePixelsOfLibjpeg) {
  test::Random random(0);
  for (int trial = 0; trial < 96; ++trial) {
    SCOPED_TRACE(trial);
    const auto orientation = static_cast<Orientation>(trial < 32 ? 1 : 1 + trial % 8);
    const int step = trial < 32 ? 1 : PartialImage::kShrink;
    const std::vector<std::uint8_t> file =
        random_jpeg({random.between(64, 130) / step * step, random.between(64, 130) / step * step}, random);
    const Image truth = decode(file, {.orientation = orientation});
    const Size size = {truth.width(), truth.height()};
    const std::unique_ptr<PartialImage> partial = open_partial_jpeg(file, 0, orientation);
    ASSERT_TRUE(partial);
    ASSERT_EQ(partial->size(), size);

    const compute::DeviceImage whole = {compute::host_address(truth.row(0)), size};
    const Image& quarter = partial->quarter();
    ASSERT_EQ((Size{quarter.width(), quarter.height()}), compute::DownsampleJob{whole}.target_size());
    expect_near(quarter, 8, [&](int x, int y, int c) { return downsampled_value(whole, x, y, c); });
    for (int read = 0; read < 3; ++read) {
      const int left = random.between(0, size.width - 1);
      const int top = random.between(0, size.height - 1);
      const Rect wanted = {left, top, random.between(left + 1, size.width),
                           random.between(top + 1, size.height)};
      const ImageRegion& region = partial->read(wanted);
      ASSERT_TRUE(region.place.contains(wanted));
      ASSERT_TRUE((Rect{0, 0, size.width, size.height}.contains(region.place)));
      ASSERT_EQ((Size{region.image.width(), region.image.height()}), region.place.size());
      expect_near(region.image, 4, [&](int x, int y, int c) {
        return truth.row(region.place.top + y)[(region.place.left + x) * kRgb + c];
      });
    }
  }
}

TEST(PartialJpeg, LeavesOtherFilesToTheDecoder) {
  test::Random random(1);
  const std::vector<std::uint8_t> file = random_jpeg({66, 64}, random);
  EXPECT_TRUE(open_partial_jpeg(file, std::int64_t{66} * 64, Orientation::kFlip));
  EXPECT_FALSE(open_partial_jpeg(file, std::int64_t{66} * 64 + 1));
  EXPECT_FALSE(open_partial_jpeg(file, 0, Orientation::kMirror));  // Its quarter would be shifted.
  EXPECT_FALSE(open_partial_jpeg(std::span(file).first(file.size() - 100), 0));
  EXPECT_FALSE(open_partial_jpeg({}, 0));
}

}  // namespace
}  // namespace mien::media
