#include "backends/cuda/block_tiling.h"

#include <algorithm>
#include <cmath>

namespace mien::cuda {
namespace {

constexpr int kHalfBytes = 2;
constexpr int kWarps = kThreads / 32;
constexpr int kUnit = FusedBlock::kUnitPixels;

/// The most input positions under a tile side, of which the map has `available`.
int input_side(const FusedBlock& block, int side, int tiles, int available) {
  const int clipped =
      block.stride == 1 && tiles == 2 ? 1 : 0;  // Each of two tiles has one side on the border.
  return std::min((side - 1) * block.stride + 3 - clipped, available);
}

int input_height(const FusedBlock& block, const BlockTiling& tiling) {
  return input_side(block, tiling.height, tiling.down, block.input.height);
}
int input_width(const FusedBlock& block, const BlockTiling& tiling) {
  return input_side(block, tiling.width, tiling.across, block.input.width);
}

/// The sides that cut `length` into equal tiles, thinned out among the small ones.
std::vector<int> even_cuts(int length, int multiple) {
  constexpr int kLongest = 64;
  std::vector<int> sides;
  for (int wanted = std::min(length, kLongest); wanted >= 1; wanted -= std::max(1, wanted / 8)) {
    const int side = round_up(divide_up(length, divide_up(length, wanted)), multiple);
    if (sides.empty() || side < sides.back()) sides.push_back(side);
  }
  return sides;
}

int threads_in_a_column(const BlockShape& shape) {
  return shape.block.chunk() / FusedBlock::thread_channels(shape.projects);
}

/// The input lines that the busiest thread loads in the depthwise convolution of one chunk.
int filter_lines(const BlockShape& shape, const BlockTiling& tiling, int strip) {
  const int turns =
      divide_up(divide_up(tiling.height, strip) * tiling.width * threads_in_a_column(shape), kThreads);
  return turns * ((strip - 1) * shape.block.stride + 4);
}

void choose_strip(const BlockShape& shape, BlockTiling& tiling) {
  tiling.strip = tiling.height;
  for (int strips = 2; strips <= std::min(tiling.height, 16); ++strips) {
    const int strip = round_up(divide_up(tiling.height, strips), shape.block.pools ? 2 : 1);
    if (filter_lines(shape, tiling, strip) < filter_lines(shape, tiling, tiling.strip)) tiling.strip = strip;
  }
}

void lay_out_shared_memory(const BlockShape& shape, BlockTiling& tiling) {
  const FusedBlock& block = shape.block;
  const auto bytes_of = [](int pixels, int pitch) { return round_up(pixels, kUnit) * pitch * kHalfBytes; };
  const int height = input_height(block, tiling);
  const int width = input_width(block, tiling);
  tiling.expanded_offset =
      FusedBlock::kZeroBytes + bytes_of(height * width, block.input.pitch() + FusedBlock::kRowPadding);
  tiling.filtered_offset = tiling.expanded_offset;
  if (shape.expands)
    tiling.filtered_offset += bytes_of(height * width, FusedBlock::expanded_pitch(block.chunk()));
  tiling.shared_bytes = tiling.filtered_offset;
  if (shape.projects)
    tiling.shared_bytes += bytes_of(tiling.height * tiling.width, block.chunk() + FusedBlock::kRowPadding);
  if (shape.has_stem) {
    const int patch =
        stem_patch_height(block.stem, height) * stem_patch_width(block.stem, width) * kStemPixelBytes;
    tiling.shared_bytes = std::max(tiling.shared_bytes, tiling.expanded_offset + patch);
  }
}

int project_units(const BlockShape& shape, const BlockTiling& tiling) {
  return shape.projects
             ? divide_up(tiling.height * tiling.width, kUnit) * divide_up(shape.block.output.pitch(), kPanel)
             : 0;
}

}  // namespace

std::vector<BlockTiling> possible_tilings(const BlockShape& shape, const Gpu& gpu) {
  constexpr int kMaxTiles = 65'535;  // Along one side of the grid.
  const FusedBlock& block = shape.block;
  const int multiple = block.pools ? 2 : 1;
  const std::vector<int> widths = even_cuts(block.filtered.width, multiple);
  std::vector<BlockTiling> tilings;
  for (const int height : even_cuts(block.filtered.height, multiple)) {
    for (const int width : widths) {
      BlockTiling tiling{height, width, divide_up(block.filtered.height, height),
                         divide_up(block.filtered.width, width)};
      lay_out_shared_memory(shape, tiling);
      if (tiling.shared_bytes > gpu.block_shared_bytes || tiling.down > kMaxTiles ||
          project_units(shape, tiling) > kWarps * FusedBlock::kProjectUnits) {
        continue;
      }
      choose_strip(shape, tiling);
      tilings.push_back(tiling);
    }
  }
  return tilings;
}

double estimate_cycles(const BlockShape& shape, const BlockTiling& tiling, int images, const Gpu& gpu) {
  const FusedBlock& block = shape.block;
  const int chunk = block.chunk();
  const int chunks = block.filtered.pitch() / chunk;
  const int input_units = divide_up(input_height(block, tiling) * input_width(block, tiling), kUnit);
  const int expand_units = shape.expands ? input_units * divide_up(chunk, kPanel) : 0;
  const double expand_steps = block.input.pitch() / 16. + 2;
  const double project_steps = chunk / 16.;
  const double lines = filter_lines(shape, tiling, tiling.strip);
  const double load_steps =
      input_units * (shape.has_stem ? 12 + block.input.pitch() / 4. : block.input.pitch() / 16.);

  const double latency = 2500 + load_steps * 8 +
                         chunks * (600 + 60 * divide_up(expand_units, kWarps) * expand_steps + 50 * lines +
                                   60 * divide_up(project_units(shape, tiling), kWarps) * project_steps);
  const double work = 400 + load_steps * 12 +
                      chunks * (100 + 18 * expand_units * expand_steps + (shape.projects ? 70 : 110) * lines +
                                18 * project_units(shape, tiling) * project_steps);
  const int resident =
      std::clamp(gpu.multiprocessor_shared_bytes / (tiling.shared_bytes + 1024), 1, shape.projects ? 2 : 3);
  const double blocks = std::ceil(1. * images * tiling.down * tiling.across / gpu.multiprocessors);
  return std::ceil(blocks / resident) * latency + blocks * work;
}

std::optional<BlockTiling> choose_tiling(const BlockShape& shape, int images, const Gpu& gpu) {
  const std::vector<BlockTiling> tilings = possible_tilings(shape, gpu);
  if (tilings.empty()) return std::nullopt;
  return std::ranges::min(
      tilings, {}, [&](const BlockTiling& tiling) { return estimate_cycles(shape, tiling, images, gpu); });
}

}  // namespace mien::cuda
