#include "media/draw/cover.h"

#include <cmath>

namespace mien::media {
namespace {

/// One axis of a box, cut into cells and clipped to a plane.
struct Span {
  int begin;
  int end;
  int cells;

  Span(float start, float length, int side, int most_cells)
      : begin(clipped(std::floor(start), side)), end(clipped(std::ceil(start + length), side)) {
    cells =
        std::clamp(static_cast<int>(static_cast<float>(most_cells * (end - begin)) / length), 1, most_cells);
    cells = std::min(cells, std::max((end - begin) / 2, 1));
  }

  static int clipped(float place, int side) {
    return static_cast<int>(std::fmin(std::fmax(place, 0.F), static_cast<float>(side)));
  }
  int cell_of(int pixel) const { return (pixel - begin) * cells / (end - begin); }
  /// In cells, from the centre of the first cell.
  float place_of(int pixel) const {
    const float place = (static_cast<float>(pixel - begin) + 0.5F) * static_cast<float>(cells) /
                        static_cast<float>(end - begin);
    return std::clamp(place - 0.5F, 0.F, static_cast<float>(cells - 1));
  }
};

template <typename Sample>
void cover_plane(Sample* samples, Size size, std::ptrdiff_t step, const Box& box, CoverStyle style,
                 int black) {
  constexpr int kCells = 4;  // Across the face and its margin.
  const Span across(box.x, box.width, size.width, kCells);
  const Span down(box.y, box.height, size.height, kCells);
  const auto for_each_sample = [&](const auto& use) {
    for (int y = down.begin; y < down.end; ++y) {
      Sample* sample = samples + (static_cast<std::ptrdiff_t>(y) * size.width + across.begin) * step;
      for (int x = across.begin; x < across.end; ++x, sample += step) use(x, y, *sample);
    }
  };
  if (style == CoverStyle::kFill) return for_each_sample([&](int, int, Sample& sample) { sample = black; });

  double sums[kCells][kCells] = {};
  int counts[kCells][kCells] = {};
  for_each_sample([&](int x, int y, Sample sample) {
    sums[down.cell_of(y)][across.cell_of(x)] += sample;
    ++counts[down.cell_of(y)][across.cell_of(x)];
  });
  float means[kCells + 1][kCells + 1] = {};
  for (int cell = 0; cell < kCells * kCells; ++cell) {
    const auto [row, column] = std::div(cell, kCells);
    means[row][column] = static_cast<float>(sums[row][column] / std::max(counts[row][column], 1) + 0.5);
  }
  if (style == CoverStyle::kPixelate)
    return for_each_sample([&](int x, int y, Sample& sample) {
      sample = static_cast<Sample>(means[down.cell_of(y)][across.cell_of(x)]);
    });
  for_each_sample([&](int x, int y, Sample& sample) {
    const Point at = {across.place_of(x), down.place_of(y)};
    const int column = static_cast<int>(at.x);
    const int row = static_cast<int>(at.y);
    const auto along = [&](const float* line) {
      return line[column] + (line[column + 1] - line[column]) * (at.x - static_cast<float>(column));
    };
    sample = static_cast<Sample>(along(means[row]) + (along(means[row + 1]) - along(means[row])) *
                                                         (at.y - static_cast<float>(row)));
  });
}

}  // namespace

void cover(Image& image, const Box& box, CoverStyle style) {
  for (int c = 0; c < kRgb; ++c)
    cover_plane(image.row(0) + c, {image.width(), image.height()}, kRgb, box, style, 0);
}

void cover(Frame& frame, const Box& box, CoverStyle style) {
  const FrameFormat& format = frame.format;
  const Colour black = format.samples_of({});
  for (int plane = 0; plane < FrameFormat::kPlanes; ++plane) {
    const auto across = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_x);
    const auto down = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_y);
    frame.with_samples([&](auto* samples) {
      cover_plane(samples + format.plane_start(plane), format.plane_size(plane), 1,
                  {box.x / across, box.y / down, box.width / across, box.height / down}, style,
                  black[plane] << (format.depth - 8));
    });
  }
}

}  // namespace mien::media
