// Threads take bands of a level's rows. A band is resized, integrated and scanned a tile at a time, left to
// right, so that the integral images stay in cache and have one fixed stride. The features' corner offsets
// are then computed only once.

#include "backends/cpu/cascade/cascade.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "backends/cpu/cascade/cascade_kernels.h"
#include "backends/cpu/parallel.h"
#include "base/stop.h"
#include "compute/scratch.h"

namespace mien::cpu {
namespace {

using compute::CascadeHit;
using compute::CascadeLevel;
using compute::IntegralLayout;

constexpr int kTileWidth = 256;  // In pixels of a level, not counting the last window's width.
constexpr int kBandHeight = 128;

struct Band {
  int level = 0;
  int first_row = 0;
  const std::uint8_t* grey = nullptr;
  Size picture;
};

/// The integral images of one tile. They may wrap around, since only differences within a window are used.
class Tile {
 public:
  Tile(std::uint32_t* tables, const compute::Cascade& cascade, const CascadeKernels& kernels)
      : tables_(tables), cascade_(cascade), kernels_(kernels) {}

  /// Sums, tilted sums and squares follow each other, `layout.tilted_offset` apart.
  static constexpr int kTables = 3;

  void integrate(const Band& band, Size level, const IntegralLayout& layout, int left, int top, Size size) {
    columns_.resize(size.width);
    for (int x = 0; x < size.width; ++x)
      columns_[x] = compute::resize_tap(left + x, band.picture.width, level.width);
    const int first = columns_.front().first;
    blended_.resize(columns_.back().second + 1 - first);
    for (compute::ResizeTap& tap : columns_) tap = {tap.first - first, tap.second - first, tap.weight};

    for (int y = 0; y < size.height; ++y) {
      const compute::ResizeTap row = compute::resize_tap(top + y, band.picture.height, level.height);
      const auto line = [&](std::size_t index) { return band.grey + index * band.picture.width + first; };
      kernels_.blend_rows(line(row.first), line(row.second), row.weight, static_cast<int>(blended_.size()),
                          blended_.data());
      if (cascade_.is_lbp) {
        layout.step == 2 ? add_row<2, false>(layout, y) : add_row<1, false>(layout, y);
      } else {
        layout.step == 2 ? add_row<2, true>(layout, y) : add_row<1, true>(layout, y);
      }
    }
    if (cascade_.has_tilted) add_tilted(layout, size);
  }

 private:
  template <int kStep, bool kSquares>
  void add_row(const IntegralLayout& layout, int y) {
    const std::ptrdiff_t half = layout.half_stride;
    std::uint32_t* sums = tables_ + layout.place(0, y + 1);
    std::uint32_t* squares = sums + std::ptrdiff_t{2} * layout.tilted_offset;
    const std::uint16_t* blended = blended_.data();
    std::uint32_t sum = 0;
    std::uint32_t square = 0;
    std::size_t x = 0;
#pragma GCC unroll 2
    for (const compute::ResizeTap& tap : columns_) {
      const std::uint32_t value =
          (compute::blend_tap(blended[tap.first], blended[tap.second], tap.weight) + (1 << 15)) >> 16;
      ++x;
      const auto at = static_cast<std::ptrdiff_t>(kStep == 2 ? x % 2 * half + x / 2 : x);
      sums[at] = sums[at - 2 * half] + (sum += value);
      if constexpr (kSquares) squares[at] = squares[at - 2 * half] + (square += value * value);
    }
  }

  /// As in the reference. The running sums along both diagonals stay in place, and each row is added at a
  /// shifted position.
  void add_tilted(const IntegralLayout& layout, Size size) {
    rising_.assign(size.width + size.height + 1, 0);
    falling_ = rising_;
    for (int y = 1; y <= size.height; ++y) {
      std::uint32_t* right = &rising_[y];
      std::uint32_t* left = &falling_[size.height - y];
      right[size.width] = right[size.width - 1];
      std::uint32_t before = 0;
      for (int x = 0; x <= size.width; ++x) {
        const int at = layout.place(x, y);
        const std::uint32_t prefix = tables_[at] - tables_[at - 2 * layout.half_stride];
        tables_[layout.tilted_offset + at] =
            (right[x] += prefix) - (left[x] += std::exchange(before, prefix));
      }
    }
  }

  std::uint32_t* tables_;
  const compute::Cascade& cascade_;
  const CascadeKernels& kernels_;
  std::vector<compute::ResizeTap> columns_;
  std::vector<std::uint16_t> blended_;
  std::vector<std::uint32_t> rising_;
  std::vector<std::uint32_t> falling_;
};

class Scanner final : public compute::CascadeScanner {
 public:
  Scanner(compute::Cascade cascade, const Kernels& kernels)
      : cascade_(std::move(cascade)), kernels_(cascade_kernels(kernels.target)) {
    // Rows of an odd number of cache lines spread a window's corners over all the cache's sets.
    constexpr int kHalfLine = 8;
    const int half_stride =
        (divide_up(kTileWidth + cascade_.window.width + 2, 2 * kHalfLine) | 1) * kHalfLine;
    for (const int step : {1, 2}) {
      Placed& placed = placed_[step - 1];
      placed.layout = {step, half_stride, 2 * half_stride * (kBandHeight + cascade_.window.height + 1)};
      if (cascade_.is_lbp) {
        placed.lbp = place_lbp(cascade_, placed.layout);
      } else {
        placed.haar = place_haar(cascade_, placed.layout);
      }
    }
  }

  std::vector<CascadeHit> scan(compute::Queue& queue, compute::Scratch& scratch,
                               std::span<const compute::DeviceImage> pictures,
                               std::span<const CascadeLevel> levels) const override {
    const int threads = queue.threads();
    const std::size_t table_words = std::size_t{Tile::kTables} * placed_[0].layout.tilted_offset;
    std::vector<std::size_t> starts = {threads * table_words * sizeof(std::uint32_t)};
    for (const compute::DeviceImage& picture : pictures)
      starts.push_back(starts.back() + compute::bytes_of(picture.size) / kRgb);
    const compute::Address room = scratch.reserve(queue, starts.back());
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      kernels_.make_grey(pictures[i].pixels.as<std::uint8_t>(), starts[i + 1] - starts[i],
                         (room + starts[i]).as<std::uint8_t>());
    }

    std::vector<Band> bands;
    for (int index = 0; index < std::ssize(levels); ++index) {
      const CascadeLevel& level = levels[index];
      for (int row = 0; row < level.rows; row += kBandHeight / level.step) {
        bands.push_back(
            {index, row, (room + starts[level.picture]).as<std::uint8_t>(), pictures[level.picture].size});
      }
    }
    std::vector<std::vector<CascadeHit>> found(threads);
    std::atomic<std::size_t> next = 0;
    const std::stop_token stop = thread_stop_token();
    const auto take_bands = [&](int part) {
      std::uint32_t* tables = room.as<std::uint32_t>() + part * table_words;
      clear_borders(tables);
      Tile tile(tables, cascade_, kernels_);
      for (std::size_t band = next++; band < bands.size() && !stop.stop_requested(); band = next++) {
        scan_band(bands[band], levels[bands[band].level], tile, tables, found[part]);
      }
    };
    for_each_part(threads, std::cref(take_bands));
    throw_if_stopped();
    for (int part = 1; part < threads; ++part)
      found[0].insert(found[0].end(), found[part].begin(), found[part].end());
    std::ranges::sort(found[0]);
    return std::move(found[0]);
  }

 private:
  struct Placed {
    IntegralLayout layout;
    std::vector<compute::PlacedHaar> haar;
    std::vector<compute::PlacedLbp> lbp;
  };

  /// The first row and column of each table are zero, and no tile changes that.
  void clear_borders(std::uint32_t* tables) const {
    const IntegralLayout& layout = placed_[0].layout;
    for (int at = 0; at < Tile::kTables * layout.tilted_offset; at += 2 * layout.half_stride) {
      std::fill_n(tables + at, at % layout.tilted_offset == 0 ? 2 * layout.half_stride : 1, 0);
    }
  }

  void scan_band(const Band& band, const CascadeLevel& level, Tile& tile, const std::uint32_t* tables,
                 std::vector<CascadeHit>& hits) const {
    const Placed& placed = placed_[level.step - 1];
    const IntegralLayout& layout = placed.layout;
    const Size window = cascade_.window;
    const int rows = std::min(kBandHeight / level.step, level.rows - band.first_row);
    WindowScan scan{.cascade = &cascade_,
                    .haar = cascade_.is_lbp ? nullptr : placed.haar.data(),
                    .lbp = placed.lbp.data(),
                    .inset_corners = {layout.place(1, 1), layout.place(window.width - 1, 1),
                                      layout.place(1, window.height - 1),
                                      layout.place(window.width - 1, window.height - 1)}};
    std::array<bool, kBandHeight> skips{};
    std::vector<int> passed;
    for (int first = 0; first < level.columns; first += scan.count) {
      scan.count = std::min(kTileWidth / level.step, level.columns - first);
      tile.integrate(band, level.size, layout, first * level.step, band.first_row * level.step,
                     {(scan.count - 1) * level.step + window.width, (rows - 1) * level.step + window.height});
      for (int row = 0; row < rows; ++row) {
        scan.sums = reinterpret_cast<const std::int32_t*>(tables) + layout.place(0, row * level.step);
        scan.squares = scan.sums + std::ptrdiff_t{2} * layout.tilted_offset;
        scan.skips_first = skips[row];
        kernels_.scan_row(scan, passed);
        skips[row] = scan.skips_first;
        for (const int column : passed) hits.push_back({band.level, band.first_row + row, first + column});
        passed.clear();
      }
    }
  }

  compute::Cascade cascade_;
  const CascadeKernels& kernels_;
  std::array<Placed, 2> placed_;  // For each step.
};

}  // namespace

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(compute::Cascade cascade,
                                                              const Kernels& kernels) {
  return std::make_unique<Scanner>(std::move(cascade), kernels);
}

}  // namespace mien::cpu
