#include "media/draw/plots.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/unicode.h"
#include "media/draw/text_renderer.h"

namespace mien::media {
namespace {

class Canvas {
 public:
  Canvas(int width, int height) : image_(width, height) { std::ranges::fill(image_.bytes(), 255); }

  void line(Point from, Point to, float width, const Colour& colour) {
    const Point way = {to.x - from.x, to.y - from.y};
    const float square = std::max(way.x * way.x + way.y * way.y, 1e-6F);
    const auto [left, right] = std::minmax({std::lround(from.x), std::lround(to.x)});
    const auto [top, bottom] = std::minmax({std::lround(from.y), std::lround(to.y)});
    for (long y = top - 2; y <= bottom + 2; ++y) {
      for (long x = left - 2; x <= right + 2; ++x) {
        const Point at = {static_cast<float>(x) - from.x, static_cast<float>(y) - from.y};
        const float along = std::clamp((at.x * way.x + at.y * way.y) / square, 0.F, 1.F);
        const float distance = std::hypot(at.x - along * way.x, at.y - along * way.y);
        blend(x, y, colour, ramp(distance, (width + 1) / 2, (width - 1) / 2));
      }
    }
  }

  /// `anchor` is the share of the text that lies to the left of `at`.
  void text(const std::string& words, Point at, float anchor, const Colour& colour) {
    const TextBitmap bitmap = renderer_.set(characters_of(words), 14);
    const long left = std::lround(at.x - anchor * static_cast<float>(bitmap.width));
    const long top = std::lround(at.y) - bitmap.height / 2;
    for (int i = 0; i < bitmap.width * bitmap.height; ++i)
      blend(left + i % bitmap.width, top + i / bitmap.width, colour, static_cast<float>(bitmap.ink[i]) / 255);
  }

  Image finish() { return std::move(image_); }

 private:
  void blend(long x, long y, const Colour& colour, float share) {
    if (x < 0 || y < 0 || x >= image_.width() || y >= image_.height()) return;
    std::uint8_t* pixel = image_.row(static_cast<int>(y)) + x * kRgb;
    for (int c = 0; c < kRgb; ++c)
      pixel[c] = static_cast<std::uint8_t>(std::lerp(pixel[c], colour[c], share));
  }

  Image image_;
  std::vector<Font> fonts_ = find_system_fonts();
  TextRenderer renderer_{fonts_};
};

}  // namespace

Image draw_tiles(std::span<const float> pictures, Size size) {
  constexpr int kColumns = 8;
  constexpr std::size_t kMostTiles = 64;
  const auto [width, height] = size;
  const std::size_t pixels = static_cast<std::size_t>(width) * height;
  const int tiles = static_cast<int>(std::min(pictures.size() / pixels, kMostTiles));
  Image sheet(std::int64_t{width} * std::min(tiles, kColumns),
              std::int64_t{height} * divide_up(tiles, kColumns));
  std::ranges::fill(sheet.bytes(), 0);
  for (int tile = 0; tile < tiles; ++tile) {
    const std::span values = pictures.subspan(tile * pixels, pixels);
    const auto [least, most] = std::ranges::minmax(values);
    for (int i = 0; i < width * height; ++i) {
      const long grey = most > least ? std::lround(255 * (values[i] - least) / (most - least)) : 128;
      const std::ptrdiff_t x = tile % kColumns * width + i % width;
      std::fill_n(sheet.row(tile / kColumns * height + i / width) + x * kRgb, kRgb,
                  static_cast<std::uint8_t>(grey));
    }
  }
  return sheet;
}

Image draw_curves(std::span<const Curve> curves, const std::string& steps) {
  constexpr Box kPlot = {60, 20, 620, 380};
  constexpr Colour kInk = {60, 60, 60};
  constexpr Colour kGrid = {220, 220, 220};
  constexpr Colour kColours[] = {{0, 114, 178}, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}};
  const int count = static_cast<int>(curves[0].shares.size());
  const auto place = [&](int step, float share) {
    return Point{kPlot.x + kPlot.width * static_cast<float>(step) / static_cast<float>(count),
                 kPlot.y + kPlot.height * (1 - share)};
  };

  Canvas canvas(880, 460);
  for (int percent = 0; percent <= 100; percent += 10) {
    const float share = static_cast<float>(percent) / 100;
    canvas.line(place(0, share), place(count, share), 1, kGrid);
    canvas.text(fmt::format("{}%", percent), place(0, share), 1, kInk);
  }
  for (int step = 0; step <= count; step += divide_up(count, 10))
    canvas.text(fmt::to_string(step), {place(step, 0).x, kPlot.y + kPlot.height + 16}, 0.5F, kInk);
  canvas.text(steps, {centre(kPlot).x, kPlot.y + kPlot.height + 40}, 0.5F, kInk);
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const Colour& colour = kColours[i % std::size(kColours)];
    const std::vector<float>& shares = curves[i].shares;
    for (int step = 1; step <= count; ++step) {
      const int before = std::max(step - 1, 1);
      canvas.line(place(before, shares[before - 1]), place(step, shares[step - 1]), 2, colour);
    }
    canvas.text(fmt::format("{} {:.1f}%", curves[i].name, 100 * shares.back()),
                {kPlot.x + kPlot.width + 12, kPlot.y + 22 * static_cast<float>(i)}, 0, colour);
  }
  return canvas.finish();
}

}  // namespace mien::media
