// A box is covered in two passes over its rows: one sums each cell, and one paints. All that depends on the
// column alone is worked out once for each row of cells, so both passes are plain loops over neighbouring
// samples, which the compiler vectorises. Memory bandwidth bounds them.

#include "media/draw/cover.h"

#include <cmath>
#include <functional>

namespace mien::media {
namespace {

constexpr int kCoverCells = 4;  // Across the face and its margin.

/// One axis of a box, cut into cells and clipped to a plane. Its pixels count from `begin`.
struct CoverAxis {
  int begin;
  int pixels;
  int cells;

  CoverAxis(float start, float length, int side)
      : begin(clipped(std::floor(start), side)), pixels(clipped(std::ceil(start + length), side) - begin) {
    cells = std::clamp(static_cast<int>(static_cast<float>(kCoverCells * pixels) / length), 1, kCoverCells);
    cells = std::min(cells, std::max(pixels / 2, 1));
  }

  static int clipped(float place, int side) {
    return static_cast<int>(std::fmin(std::fmax(place, 0.F), static_cast<float>(side)));
  }
  int first_of(int cell) const { return divide_up(cell * pixels, cells); }
  int cell_of(int pixel) const { return pixel * cells / pixels; }
  /// In cells, from the centre of the first cell.
  float place_of(int pixel) const {
    const float place =
        (static_cast<float>(pixel) + 0.5F) * static_cast<float>(cells) / static_cast<float>(pixels);
    return std::clamp(place - 0.5F, 0.F, static_cast<float>(cells - 1));
  }
};

/// The part of a plane that a box covers. A pixel has `kChannels` interleaved samples.
template <typename Sample, int kChannels>
class CoveredArea {
 public:
  CoveredArea(Sample* samples, Size size, const Box& box)
      : across_(box.x, box.width, size.width),
        down_(box.y, box.height, size.height),
        pitch_(std::ptrdiff_t{kChannels} * size.width),
        width_(kChannels * across_.pixels),
        samples_(samples) {}

  void paint(CoverStyle style, int black) {
    if (across_.pixels <= 0 || down_.pixels <= 0) return;
    if (style == CoverStyle::kFill) return fill(black);
    for (int cell_row = 0; cell_row < down_.cells; ++cell_row) measure(cell_row);
    style == CoverStyle::kPixelate ? pixelate() : interpolate();
  }

  /// Paints the whole area, and then brings the picture back where it lies outside `shape`. The cover fades
  /// out over `fade` times the shape's radius.
  void paint_within(const Box& shape, bool is_ellipse, float fade, CoverStyle style, int black) {
    if (across_.pixels <= 0 || down_.pixels <= 0) return;
    std::vector<Sample> original;
    for (int y = 0; y < down_.pixels; ++y) original.insert(original.end(), row(y), row(y) + width_);
    paint(style, black);
    const auto offset = [](int pixel, float start, float length) {
      return std::max(std::abs(2 * (static_cast<float>(pixel) - start) + 1 - length) - 1, 0.F) / length;
    };
    for (int y = 0; y < down_.pixels; ++y) {
      const float down = offset(down_.begin + y, shape.y, shape.height);
      Sample* painted = row(y);
      for (int i = 0; i < width_; ++i) {
        const float across = offset(across_.begin + i / kChannels, shape.x, shape.width);
        const Point beyond = {std::max(across - 1, 0.F), std::max(down - 1, 0.F)};
        const float outside = is_ellipse ? std::sqrt(across * across + down * down) - 1
                                         : std::sqrt(beyond.x * beyond.x + beyond.y * beyond.y);
        if (outside <= 0) continue;
        const float shown = fade > 0 ? std::min(outside / fade, 1.F) : 1;
        painted[i] = static_cast<Sample>(
            std::lrint(std::lerp(static_cast<float>(painted[i]),
                                 static_cast<float>(original[std::size_t{1} * y * width_ + i]), shown)));
      }
    }
  }

 private:
  Sample* row(int y) const { return samples_ + (down_.begin + y) * pitch_ + across_.begin * kChannels; }

  void fill(int black) const {
    for (int y = 0; y < down_.pixels; ++y) std::fill_n(row(y), width_, static_cast<Sample>(black));
  }

  /// Takes the means of a row of cells.
  void measure(int cell_row) {
    const int top = down_.first_of(cell_row);
    const int bottom = down_.first_of(cell_row + 1);
    std::vector<std::uint32_t> column_sums(width_);  // 65,535 rows of 16 bits still fit.
    for (int y = top; y < bottom; ++y)
      std::transform(column_sums.begin(), column_sums.end(), row(y), column_sums.begin(), std::plus());
    for (int cell = 0; cell < across_.cells; ++cell) {
      const int left = across_.first_of(cell);
      const int right = across_.first_of(cell + 1);
      for (int channel = 0; channel < kChannels; ++channel) {
        std::uint64_t sum = 0;
        for (int x = left; x < right; ++x) sum += column_sums[x * kChannels + channel];
        means_[cell_row][cell][channel] =
            static_cast<float>(static_cast<double>(sum) / ((right - left) * (bottom - top)) + 0.5);
      }
    }
  }

  void pixelate() const {
    for (int cell_row = 0; cell_row < down_.cells; ++cell_row) {
      const int top = down_.first_of(cell_row);
      Sample* first = row(top);
      for (int i = 0; i < width_; ++i)
        first[i] = static_cast<Sample>(means_[cell_row][across_.cell_of(i / kChannels)][i % kChannels]);
      for (int y = top + 1; y < down_.first_of(cell_row + 1); ++y) std::copy_n(first, width_, row(y));
    }
  }

  /// Bilinear between the cells' centres: along each row of cells once, and then down for each row of pixels.
  void interpolate() const {
    const std::ptrdiff_t width = width_;
    std::vector<float> lines((kCoverCells + 1) * width);
    for (int x = 0; x < across_.pixels; ++x) {
      const float place = across_.place_of(x);
      const int cell = static_cast<int>(place);
      for (int cell_row = 0; cell_row < down_.cells; ++cell_row) {
        const auto& left = means_[cell_row][cell];
        const auto& right = means_[cell_row][cell + 1];
        for (int c = 0; c < kChannels; ++c)
          lines[cell_row * width + x * kChannels + c] =
              left[c] + (right[c] - left[c]) * (place - static_cast<float>(cell));
      }
    }
    for (int y = 0; y < down_.pixels; ++y) {
      const float place = down_.place_of(y);
      const int cell_row = static_cast<int>(place);
      const float* above = &lines[cell_row * width];
      std::transform(above, above + width, above + width, row(y),
                     [share = place - static_cast<float>(cell_row)](float upper, float lower) {
                       return static_cast<Sample>(upper + (lower - upper) * share);
                     });
    }
  }

  CoverAxis across_;
  CoverAxis down_;
  std::ptrdiff_t pitch_;
  int width_;  // In samples.
  Sample* samples_;
  // Half a level too high, so that truncating rounds. The extra row and column get no weight.
  float means_[kCoverCells + 1][kCoverCells + 1][kChannels] = {};
};

template <typename Sample, int kChannels>
void cover_plane(Sample* samples, Size size, const Box& box, CoverStyle style, Outline outline, int black) {
  if (outline.shape == CoverShape::kBox && !outline.is_soft)
    return CoveredArea<Sample, kChannels>(samples, size, box).paint(style, black);
  const float fade = outline.is_soft ? 0.3F : 0;
  const Box outer = {box.x - fade * box.width / 2, box.y - fade * box.height / 2, (1 + fade) * box.width,
                     (1 + fade) * box.height};
  CoveredArea<Sample, kChannels>(samples, size, outer)
      .paint_within(box, outline.shape == CoverShape::kEllipse, fade, style, black);
}

}  // namespace

void cover(Image& image, const Box& box, CoverStyle style, Outline outline) {
  cover_plane<std::uint8_t, kRgb>(image.row(0), {image.width(), image.height()}, box, style, outline, 0);
}

void cover(Frame& frame, const Box& box, CoverStyle style, Outline outline) {
  const FrameFormat& format = frame.format;
  const Colour black = format.samples_of({});
  for (int plane = 0; plane < FrameFormat::kPlanes; ++plane) {
    const auto across = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_x);
    const auto down = static_cast<float>(plane == 0 ? 1 : 1 << format.shift_y);
    frame.with_samples([&]<typename Sample>(Sample* samples) {
      cover_plane<Sample, 1>(samples + format.plane_start(plane), format.plane_size(plane),
                             {box.x / across, box.y / down, box.width / across, box.height / down}, style,
                             outline, black[plane] << (format.depth - 8));
    });
  }
}

}  // namespace mien::media
