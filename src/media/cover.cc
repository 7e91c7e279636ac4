#include "media/cover.h"

#include <cmath>
#include <vector>

#include "base/random.h"
#include "media/cover_glass.h"

namespace mien::media {
namespace {

// Counts are for each axis of the box, and depths in 255ths of white.
constexpr int kCells = 2;      // Whose mean colours are kept.
constexpr float kKept = 0.6F;  // Of a mean's distance from grey, which leaves room for the glass.
constexpr int kGlassRepeats = 4;
constexpr int kBlocks = 8;         // Of a pixelated cover.
constexpr float kBlockDepth = 14;  // Of their fixed shades.

/// A place between two entries of a table.
struct Between {
  int first = 0;
  int second = 0;
  float weight = 0;  ///< Of the second.
};

template <typename Table>
float interpolate(const Table& table, Between row, Between column) {
  const auto along = [&](const auto& line) {
    return static_cast<float>(line[column.first]) +
           static_cast<float>(line[column.second] - line[column.first]) * column.weight;
  };
  const float first = along(table[row.first]);
  return first + (along(table[row.second]) - first) * row.weight;
}

/// One row or column of a cover.
struct Stripe {
  int cell = 0;
  int block = 0;
  Between colour;  ///< Among the cells.
  Between glass;
};

/// One axis of a box, clipped to a plane.
struct Span {
  int begin = 0;
  std::vector<Stripe> stripes;

  Span(float start, float length, int side, CoverStyle style) {
    const auto clipped = [&](float place) {
      return static_cast<int>(std::fmin(std::fmax(place, 0.F), static_cast<float>(side)));
    };
    begin = clipped(std::floor(start));
    const int pixels = clipped(std::ceil(start + length)) - begin;
    const int cells = pixels >= 2 * kCells && static_cast<float>(pixels) > 0.75F * length ? kCells : 1;
    // Glass that is finer than the pixels would flicker.
    const float grain = std::fmax(length / (kGlassRepeats * kGlassSide), 1.F);
    for (int pixel = 0; pixel < pixels; ++pixel) {
      Stripe& stripe = stripes.emplace_back(Stripe{pixel * cells / pixels});
      float place = static_cast<float>(begin + pixel) + 0.5F - start;
      const float in_glass = place / grain - 0.5F + kGlassSide;
      const int left = static_cast<int>(in_glass);
      stripe.glass = {left % kGlassSide, (left + 1) % kGlassSide, in_glass - static_cast<float>(left)};

      stripe.block = std::clamp(static_cast<int>(place / length * kBlocks), 0, kBlocks - 1);
      if (style == CoverStyle::kPixelate)
        place = (static_cast<float>(stripe.block) + 0.5F) * length / kBlocks;
      const float share = (start + place - static_cast<float>(begin)) / static_cast<float>(pixels);
      stripe.colour = {0, cells - 1, std::clamp(share * kCells - 0.5F, 0.F, 1.F)};
    }
  }
};

/// What black and white are in one plane. In a plane of colour they are equal, so it gets no glass.
struct Levels {
  int black = 0;
  int white = 0;
};

template <typename Sample>
void cover_plane(Sample* samples, Size size, std::ptrdiff_t step, const Box& box, CoverStyle style,
                 Levels levels) {
  static_assert(kCells == 2, "a colour lies between the first cell and the last");
  const Span across(box.x, box.width, size.width, style);
  const Span down(box.y, box.height, size.height, style);
  const auto for_each_sample = [&](const auto& use) {
    std::ptrdiff_t y = down.begin;
    for (const Stripe& row : down.stripes) {
      std::ptrdiff_t index = y++ * size.width + across.begin;
      for (const Stripe& column : across.stripes) use(row, column, samples[index++ * step]);
    }
  };
  if (style == CoverStyle::kFill)
    return for_each_sample([&](const Stripe&, const Stripe&, Sample& sample) { sample = levels.black; });

  std::int64_t sums[kCells][kCells] = {};
  int counts[kCells][kCells] = {};
  for_each_sample([&](const Stripe& row, const Stripe& column, Sample sample) {
    sums[row.cell][column.cell] += sample;
    ++counts[row.cell][column.cell];
  });
  const float grey = static_cast<float>(levels.black + levels.white) / 2;
  float colours[kCells][kCells] = {};
  for (int cell = 0; cell < kCells * kCells; ++cell) {
    const auto [row, column] = std::div(cell, kCells);
    const float mean =
        static_cast<float>(sums[row][column]) / static_cast<float>(std::max(counts[row][column], 1));
    colours[row][column] = grey + kKept * (mean - grey);
  }
  float shades[kBlocks][kBlocks] = {};
  for (int block = 0; style == CoverStyle::kPixelate && block < kBlocks * kBlocks; ++block)
    shades[block / kBlocks][block % kBlocks] = kBlockDepth * random_signed(0, block);

  const float contrast = static_cast<float>(levels.white - levels.black) / 255;
  for_each_sample([&](const Stripe& row, const Stripe& column, Sample& sample) {
    const float texture = interpolate(kGlass, row.glass, column.glass) + shades[row.block][column.block];
    sample =
        static_cast<Sample>(std::lrint(interpolate(colours, row.colour, column.colour) + contrast * texture));
  });
}

}  // namespace

void cover(Image& image, const Box& box, CoverStyle style) {
  for (int c = 0; c < kRgb; ++c)
    cover_plane(image.row(0) + c, {image.width(), image.height()}, kRgb, box, style, {0, 255});
}

void cover(Frame& frame, const Box& box, CoverStyle style) {
  const FrameFormat& format = frame.format;
  const Colour black = format.samples_of({});
  const Colour white = format.samples_of({255, 255, 255});
  for (int plane = 0; plane < FrameFormat::kPlanes; ++plane) {
    const auto across = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_x);
    const auto down = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_y);
    frame.with_samples([&](auto* samples) {
      cover_plane(samples + format.plane_start(plane), format.plane_size(plane), 1,
                  {box.x / across, box.y / down, box.width / across, box.height / down}, style,
                  {black[plane] << (format.depth - 8), white[plane] << (format.depth - 8)});
    });
  }
}

}  // namespace mien::media
