#include "media/draw/cover.h"

#include <gmock/gmock.h>

#include <cmath>

#include "support/random.h"

namespace mien::media {
namespace {

struct PlainAxis {
  int begin;
  int end;
  int cells;

  PlainAxis(float start, float length, int side)
      : begin(std::clamp(static_cast<int>(std::floor(start)), 0, side)),
        end(std::clamp(static_cast<int>(std::ceil(start + length)), 0, side)),
        cells(std::min(std::clamp(static_cast<int>(static_cast<float>(4 * (end - begin)) / length), 1, 4),
                       std::max((end - begin) / 2, 1))) {}

  int cell_of(int pixel) const { return (pixel - begin) * cells / (end - begin); }
  float place_of(int pixel) const {
    const float place = (static_cast<float>(pixel - begin) + 0.5F) * static_cast<float>(cells) /
                        static_cast<float>(end - begin);
    return std::clamp(place - 0.5F, 0.F, static_cast<float>(cells - 1));
  }
};

/// Covers one channel, a sample at a time. Its samples are `step` apart.
template <typename Sample>
void cover_plainly(Sample* samples, Size size, int step, const Box& box, CoverStyle style, int black) {
  const PlainAxis across(box.x, box.width, size.width);
  const PlainAxis down(box.y, box.height, size.height);
  const auto for_each_sample = [&](const auto& use) {
    for (int y = down.begin; y < down.end; ++y) {
      for (int x = across.begin; x < across.end; ++x) use(x, y, samples[(y * size.width + x) * step]);
    }
  };
  double sums[5][5] = {};
  int counts[5][5] = {};
  for_each_sample([&](int x, int y, Sample sample) {
    sums[down.cell_of(y)][across.cell_of(x)] += sample;
    ++counts[down.cell_of(y)][across.cell_of(x)];
  });
  const auto mean = [&](int row, int column) {
    return static_cast<float>(sums[row][column] / std::max(counts[row][column], 1) + 0.5);
  };
  const auto between = [](float place, const auto& value_at) {
    const int cell = static_cast<int>(place);
    return value_at(cell) + (value_at(cell + 1) - value_at(cell)) * (place - static_cast<float>(cell));
  };
  for_each_sample([&](int x, int y, Sample& sample) {
    const auto along = [&](int row) {
      return between(across.place_of(x), [&](int column) { return mean(row, column); });
    };
    if (style == CoverStyle::kFill) sample = black;
    if (style == CoverStyle::kPixelate)
      sample = static_cast<Sample>(mean(down.cell_of(y), across.cell_of(x)));
    if (style == CoverStyle::kBlur) sample = static_cast<Sample>(between(down.place_of(y), along));
  });
}

/// Tiny or large, and inside the picture, across its edge or beyond it.
Box random_cover_box(test::Random& random, Size size) {
  const auto [width, height] = Point{static_cast<float>(size.width), static_cast<float>(size.height)};
  const float scale = random.chance(0.2F) ? 0.05F : 1.2F;
  return {random.uniform(-0.4F, 1.05F) * width, random.uniform(-0.4F, 1.05F) * height,
          0.5F + random.uniform(0, scale) * width, 0.5F + random.uniform(0, scale) * height};
}

TEST(Cover, PaintsAPictureAsThePlainLoopDoes) {
  for (int seed = 0; seed < 150; ++seed) {
    test::Random random(seed);
    const Size size = {random.between(1, 120), random.between(1, 70)};
    const Box box = random_cover_box(random, size);
    const auto style = static_cast<CoverStyle>(seed % 3);
    Image image(size.width, size.height);
    std::vector<std::uint8_t> expected = random.bytes(image.bytes().size());
    std::ranges::copy(expected, image.row(0));
    cover(image, box, style);
    for (int c = 0; c < kRgb; ++c) cover_plainly(&expected[c], size, kRgb, box, style, 0);
    ASSERT_TRUE(std::ranges::equal(image.bytes(), expected)) << "seed " << seed;
  }
}

TEST(Cover, PaintsAFrameAsThePlainLoopDoes) {
  int changed = 0;
  for (int seed = 0; seed < 300; ++seed) {
    test::Random random(seed);
    const FrameFormat format = {{random.between(1, 150), random.between(1, 70)},
                                random.between(0, 2),
                                random.between(0, 1),
                                random.one_of({8, 16}),
                                random.chance(0.5F)};
    const Box box = random_cover_box(random, format.size);
    const auto style = static_cast<CoverStyle>(seed % 3);
    Frame frame = {format, random.bytes(format.bytes())};
    Frame expected = frame;
    cover(frame, box, style);
    changed += frame.bytes != expected.bytes ? 1 : 0;
    for (int plane = 0; plane < FrameFormat::kPlanes; ++plane) {
      const auto across = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_x);
      const auto down = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_y);
      expected.with_samples([&](auto* samples) {
        cover_plainly(samples + format.plane_start(plane), format.plane_size(plane), 1,
                      {box.x / across, box.y / down, box.width / across, box.height / down}, style,
                      format.samples_of({})[plane] << (format.depth - 8));
      });
    }
    ASSERT_TRUE(frame.bytes == expected.bytes) << "seed " << seed;
  }
  EXPECT_GT(changed, 150);
}

TEST(Cover, AnOutlineHidesAllWithinItAndASoftOneFadesOutside) {
  const auto painted = [](Outline outline) {
    Image image(100, 100);
    std::ranges::fill(image.bytes(), 200);
    cover(image, {20, 30, 60, 40}, CoverStyle::kFill, outline);
    return image;
  };
  const auto at = [](const Image& image, int x, int y) { return image.row(y)[std::ptrdiff_t{kRgb} * x]; };
  const Image ellipse = painted({CoverShape::kEllipse});
  const Image soft_ellipse = painted({CoverShape::kEllipse, true});
  const Image soft_box = painted({CoverShape::kBox, true});
  for (int i = 0; i < 100 * 100; ++i) {
    const int x = i % 100;
    const int y = i / 100;
    const double radius = std::hypot((x - 49.5) / 30, (y - 49.5) / 20);
    EXPECT_TRUE(radius > 1 || at(ellipse, x, y) + at(soft_ellipse, x, y) == 0) << x << ' ' << y;
    EXPECT_TRUE(radius < 1.05 || at(ellipse, x, y) == 200) << x << ' ' << y;
    EXPECT_TRUE(x < 20 || x >= 80 || y < 30 || y >= 70 || at(soft_box, x, y) == 0) << x << ' ' << y;
  }
  EXPECT_THAT(at(soft_box, 84, 50), testing::AllOf(testing::Gt(50), testing::Lt(150)));
  EXPECT_EQ(at(soft_box, 90, 50), 200);
}

}  // namespace
}  // namespace mien::media
