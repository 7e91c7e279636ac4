// The cascade, a tile of windows for each block. A block resizes and integrates its own patch in shared
// memory, so no level ever reaches device memory. After each stage the surviving windows are compacted into a
// list; as it shrinks, more and more lanes share a window and split its trees, which keeps the warps full to
// the last stage. Speed is limited by shared-memory loads. Votes are integers, so their order does not matter
// and the hits equal the reference's.

#include "backends/cuda/cascade/cascade_kernels.h"
#include "backends/cuda/network/operand.cuh"

namespace mien::cuda {
namespace {

using compute::Cascade;
using compute::IntegralLayout;

constexpr int kWindows = kCascadeColumns * kCascadeRows;
static_assert(kCascadeColumns == kWarpSize && kWindows % kThreads == 0);

__global__ void make_grey(const __grid_constant__ CascadeScan scan) {
  for (int index = blockIdx.y; index < scan.picture_count; index += gridDim.y) {
    const GreyPicture picture = scan.pictures[index];
    for (int i = thread_index(); i < picture.source.size.width * picture.source.size.height;
         i += gridDim.x * kThreads) {
      picture.grey[i] = compute::grey_of(picture.source.pixels.as<std::uint8_t>() + std::size_t{kRgb} * i);
    }
  }
}

/// The windows of one block, and the integral images under them. The second table holds the squares, and
/// then, once the windows' contrast is known, the tilted sums.
struct Tile {
  int level_index;
  compute::CascadeLevel level;
  int first_column;
  int first_row;
  Size windows;
  Size pixels;
  IntegralLayout layout;
  std::uint32_t* sums;
  std::uint32_t* second;

  __device__ Tile(const CascadeScan& scan, std::uint32_t* tables) : level_index(0), sums(tables) {
    for (int end = scan.level_count; end - level_index > 1;) {
      const int middle = (level_index + end) / 2;
      (scan.levels[middle].first_block <= static_cast<int>(blockIdx.x) ? level_index : end) = middle;
    }
    const ScannedLevel own = scan.levels[level_index];
    level = own.level;
    first_column = (blockIdx.x - own.first_block) % own.blocks_across() * kCascadeColumns;
    first_row = (blockIdx.x - own.first_block) / own.blocks_across() * kCascadeRows;
    windows = {min(kCascadeColumns, level.columns - first_column), min(kCascadeRows, level.rows - first_row)};
    pixels = {(windows.width - 1) * level.step + scan.window.width,
              (windows.height - 1) * level.step + scan.window.height};
    layout = scan.layouts[level.step - 1];
    second = tables + layout.tilted_offset;
  }

  __device__ int origin_of(int window) const {
    return layout.place(0, window / kCascadeColumns * level.step) + window % kCascadeColumns;
  }

  /// Writes each pixel where its integral-image entry will be, after a row and a column of zeros.
  __device__ void resize(const GreyPicture& picture) const {
    __shared__ compute::ResizeTap columns[2 * kCascadeColumns + Cascade::kMaxWindow];
    __shared__ compute::ResizeTap rows[2 * kCascadeRows + Cascade::kMaxWindow];
    const Size from = picture.source.size;
    const int index = threadIdx.x;
    if (index < pixels.width)
      columns[index] = compute::resize_tap(first_column * level.step + index, from.width, level.size.width);
    if (index < pixels.height)
      rows[index] = compute::resize_tap(first_row * level.step + index, from.height, level.size.height);
    __syncthreads();
    for (int x = index % kWarpSize; x <= pixels.width; x += kWarpSize) {
      const compute::ResizeTap column = columns[max(x - 1, 0)];
#pragma unroll 4
      for (int y = index / kWarpSize; y <= pixels.height; y += kWarps) {
        const std::uint32_t value = resized_grey(picture.grey, from.width, rows[max(y - 1, 0)], column);
        sums[layout.place(x, y)] = x == 0 || y == 0 ? 0 : value;
      }
    }
    __syncthreads();
  }

  __device__ void integrate(bool with_squares) const {
    const int stride = 2 * layout.half_stride;
    if (const int x = threadIdx.x; x <= pixels.width) {
      std::uint32_t sum = 0;
      std::uint32_t square = 0;
#pragma unroll 4
      for (int y = 0, at = layout.place(x, 0); y <= pixels.height; ++y, at += stride) {
        const std::uint32_t value = sums[at];
        sums[at] = sum += value;
        if (with_squares) second[at] = square += value * value;
      }
    }
    __syncthreads();
    const int lines = pixels.height + 1;
    for (int line = threadIdx.x; line < (with_squares ? 2 : 1) * lines; line += kThreads) {
      std::uint32_t* row = line < lines ? sums + line * stride : second + (line - lines) * stride;
      std::uint32_t sum = 0;
#pragma unroll 4
      for (int x = 1; x <= pixels.width; ++x) row[layout.place(x, 0)] = sum += row[layout.place(x, 0)];
    }
    __syncthreads();
  }

  /// As in the reference, with a thread for each diagonal.
  __device__ void add_tilted() const {
    const auto row_prefix = [&](int x, int y) {
      x = min(max(x, 0), pixels.width);
      return y == 0 ? 0 : sums[layout.place(x, y)] - sums[layout.place(x, y - 1)];
    };
    for (const int slope : {-1, 1}) {
      for (int diagonal = threadIdx.x; diagonal <= pixels.width + pixels.height; diagonal += kThreads) {
        std::uint32_t sum = 0;
        for (int y = 0, x = slope < 0 ? diagonal : diagonal - pixels.height; y <= pixels.height;
             ++y, x += slope) {
          sum += row_prefix(slope < 0 ? x : x - 1, y);
          if (x >= 0 && x <= pixels.width)
            second[layout.place(x, y)] = slope < 0 ? sum : second[layout.place(x, y)] - sum;
        }
      }
      __syncthreads();
    }
  }

  __device__ float contrast_of(int window, Size size) const {
    const auto inset = [&](const std::uint32_t* table) {
      table += origin_of(window);
      return table[layout.place(1, 1)] - table[layout.place(size.width - 1, 1)] -
             table[layout.place(1, size.height - 1)] + table[layout.place(size.width - 1, size.height - 1)];
    };
    return compute::contrast_factor(inset(sums), inset(second), (size.width - 2) * (size.height - 2));
  }
};

/// Reads 16 bytes of a node at once.
template <typename Vector, typename T>
__device__ Vector four_at(const T& first) {
  return __ldg(reinterpret_cast<const Vector*>(&first));
}

__device__ bool goes_left(const compute::PlacedHaar& node, const std::uint32_t* sums, float contrast) {
  const auto part = [&](int i) {
    const int4 at = four_at<int4>(node.corners[i]);
    return static_cast<float>(sums[at.x] - sums[at.y] - sums[at.z] + sums[at.w]);
  };
  const float4 numbers = four_at<float4>(node.weights);  // The last is the threshold.
  float feature = numbers.y * part(1) + numbers.x * part(0);
  if (numbers.z != 0) feature += numbers.z * part(2);
  return feature * contrast < numbers.w;
}

__device__ bool goes_left(const compute::PlacedLbp& node, const std::uint32_t* sums, float /*contrast*/) {
  std::uint32_t corners[4][4];
#pragma unroll
  for (int line = 0; line < 4; ++line) {
    const int4 at = four_at<int4>(node.corners[4 * line]);
    corners[line][0] = sums[at.x];
    corners[line][1] = sums[at.y];
    corners[line][2] = sums[at.z];
    corners[line][3] = sums[at.w];
  }
  std::uint32_t cells[9];
#pragma unroll
  for (int cell = 0; cell < 9; ++cell) {
    const int y = cell / 3;
    const int x = cell % 3;
    cells[cell] = corners[y][x] - corners[y][x + 1] - corners[y + 1][x] + corners[y + 1][x + 1];
  }
  const int pattern = compute::pattern_of(cells);
  return (__ldg(&node.patterns[pattern / 32]) >> pattern % 32 & 1) != 0;
}

/// The votes of every `stride`th tree of a stage, from its `first` on.
template <typename Node>
__device__ int votes_of(const CascadeScan& scan, const Node* nodes, const Cascade::Stage& stage, int first,
                        int stride, const std::uint32_t* sums, float contrast) {
  int votes = 0;
  for (int tree = stage.first_tree + first; tree < stage.end_tree; tree += stride) {
    const Node* root = nodes + __ldg(scan.roots + tree);
    Cascade::Branch branch;
    do {
      const Node& node = root[branch.node];
      const int4 ways = four_at<int4>(node.left);
      branch =
          goes_left(node, sums, contrast) ? Cascade::Branch{ways.x, ways.y} : Cascade::Branch{ways.z, ways.w};
    } while (branch.node != 0);
    votes += branch.vote;
  }
  return votes;
}

template <typename Node>
__device__ void run_stages(const CascadeScan& scan, const Tile& tile, const float* contrasts) {
  __shared__ std::uint16_t lists[2][kWindows];
  __shared__ int counts[3];  // Used in rotation: one is read, the next filled, and the third cleared.
  const Node* nodes = static_cast<const Node*>(scan.nodes[tile.level.step - 1]);
  const int lane = threadIdx.x % kWarpSize;
  // The whole warp calls this. It keeps the windows in order, which avoids bank conflicts.
  const auto keep = [&](int stage, int window, bool passes) {
    const unsigned passing = __ballot_sync(kWholeWarp, passes);
    int start = 0;
    if (lane == 0 && passing != 0) start = atomicAdd(&counts[(stage + 1) % 3], __popc(passing));
    start = __shfl_sync(kWholeWarp, start, 0);
    if (passes) lists[(stage + 1) % 2][start + __popc(passing & ((1U << lane) - 1))] = window;
  };

  if (threadIdx.x < 3) counts[threadIdx.x] = 0;
  __syncthreads();
  for (int window = threadIdx.x; window < kWindows; window += kThreads) {
    const Cascade::Stage stage = scan.stages[0];
    const bool tried = contrasts[window] != 0;
    const bool passes = tried && votes_of(scan, nodes, stage, 0, 1, tile.sums + tile.origin_of(window),
                                          contrasts[window]) >= stage.threshold;
    const unsigned rejects = __ballot_sync(kWholeWarp, tried && !passes);
    if (lane == 0)
      scan.first_rejects[std::size_t{blockIdx.x} * kCascadeRows + window / kCascadeColumns] = rejects;
    // A window after an odd run of rejects is skipped. If the run starts before this tile, mark_skipped
    // decides.
    const int run = lane == 0 ? 0 : __clz(~(rejects << (kWarpSize - lane)));
    keep(0, window, passes && (run == lane || run % 2 == 0));
  }
  __syncthreads();

  for (int index = 1; index < scan.stage_count; ++index) {
    const int count = counts[index % 3];
    if (count == 0) return;
    if (threadIdx.x == 0) counts[(index + 2) % 3] = 0;
    const Cascade::Stage stage = scan.stages[index];
    int shift = 0;  // 2^shift lanes share a window.
    while (shift < 5 && count << (shift + 1) <= kThreads) ++shift;
    const int share = lane & ((1 << shift) - 1);
    for (int first = threadIdx.x - lane; first < count << shift; first += kThreads) {
      const int entry = (first + lane) >> shift;
      const int window = lists[index % 2][min(entry, count - 1)];
      int votes = votes_of(scan, nodes, stage, share, 1 << shift, tile.sums + tile.origin_of(window),
                           contrasts[window]);
      for (int distance = 1; distance < 1 << shift; distance *= 2)
        votes += __shfl_xor_sync(kWholeWarp, votes, distance);
      keep(index, window, entry < count && share == 0 && votes >= stage.threshold);
    }
    __syncthreads();
  }

  for (int entry = threadIdx.x; entry < counts[scan.stage_count % 3]; entry += kThreads) {
    const int window = lists[scan.stage_count % 2][entry];
    const int slot = atomicAdd(scan.hit_count, 1);
    if (slot >= scan.capacity) continue;
    scan.hits[slot] = {tile.level_index, tile.first_row + window / kCascadeColumns,
                       tile.first_column + window % kCascadeColumns};
  }
}

__global__ void __launch_bounds__(kThreads) scan_tiles(const __grid_constant__ CascadeScan scan) {
  extern __shared__ std::uint32_t tables[];
  __shared__ float contrasts[kWindows];  // 0 for a window that is not tried.
  const Tile tile(scan, tables);
  tile.resize(scan.pictures[tile.level.picture]);
  tile.integrate(!scan.is_lbp);
  for (int window = threadIdx.x; window < kWindows; window += kThreads) {
    const bool exists =
        window % kCascadeColumns < tile.windows.width && window / kCascadeColumns < tile.windows.height;
    contrasts[window] = !exists ? 0 : scan.is_lbp ? 1 : tile.contrast_of(window, scan.window);
  }
  __syncthreads();
  if (scan.has_tilted) tile.add_tilted();
  if (scan.is_lbp) {
    run_stages<compute::PlacedLbp>(scan, tile, contrasts);
  } else {
    run_stages<compute::PlacedHaar>(scan, tile, contrasts);
  }
}

/// A sequential left-to-right scan skips every second window of a run of rejects, so it misses a hit that
/// follows a run of odd length. This marks those hits.
__global__ void mark_skipped(const __grid_constant__ CascadeScan scan) {
  if (thread_index() >= min(*scan.hit_count, scan.capacity)) return;
  compute::CascadeHit& hit = scan.hits[thread_index()];
  const ScannedLevel level = scan.levels[hit.level];
  const std::size_t first_block = level.first_block + hit.row / kCascadeRows * level.blocks_across();
  const auto is_rejected = [&](int column) {
    const std::uint32_t word =
        scan.first_rejects[(first_block + column / kCascadeColumns) * kCascadeRows + hit.row % kCascadeRows];
    return (word >> column % kCascadeColumns & 1) != 0;
  };
  int run = 0;
  while (run < hit.column && is_rejected(hit.column - 1 - run)) ++run;
  if (run % 2 != 0) hit.level = -1;
}

}  // namespace

Kernel<CascadeScan> grey_kernel() { return {make_grey}; }
Kernel<CascadeScan> cascade_kernel() { return {scan_tiles}; }
Kernel<CascadeScan> skip_kernel() { return {mark_skipped}; }

}  // namespace mien::cuda
