// Gabor features by FFT, in two kernels. The first transforms a face; its long, mostly empty lines are split
// into 64-point transforms, one for each thread. In the second a warp takes one filter. Every fourth value of
// a response is the inverse transform of its spectrum folded (aliased) to a quarter of the size on each axis,
// so the product with the filter is taken only within its band and folded as it is computed: no full-size
// response exists. The band is moved to the origin, which changes only phases. Both kernels are
// compute-bound. They differ from direct convolution by rounding, and by the tails beyond
// gabor::kBandDeviations.

#include "backends/cuda/reduce.cuh"
#include "backends/cuda/subspace/fft.cuh"
#include "backends/cuda/subspace/gabor_kernels.h"

namespace mien::cuda {
namespace {

namespace gabor = compute::gabor;

constexpr int kWidth = gabor::kFace.width;
constexpr int kHeight = gabor::kFace.height;
constexpr int kGridWidth = gabor::kGrid.width;
constexpr int kGridHeight = gabor::kGrid.height;
constexpr int kColumns = gabor::kCells.width;
constexpr int kRows = gabor::kCells.height;
constexpr int kPoints = 64;
static_assert(kWidth * (kGridHeight / kPoints) == kThreads && kWarps == gabor::kOrientations);
static_assert(kGridWidth / gabor::kCell == kWarpSize && kGridHeight / gabor::kCell == kPoints);

/// Transforms kLength values, padded with zeros to kGrid. It computes only the frequencies that equal
/// `residue` modulo kGrid / kPoints. The first cell's centre is the origin.
template <int kLength, int kGrid, typename Read>
__device__ __forceinline__ void transform_line(int residue, const Read& read, float2 (&out)[kPoints]) {
  float2 folded[kPoints] = {};
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
    const int place = i - gabor::kCellCentre;
    const int steps = ((residue * place + kGrid / 2) & (kGrid - 1)) - kGrid / 2;  // Within half a turn.
    float2 twiddle;
    __sincosf(static_cast<float>(steps) * (-2 * std::numbers::pi_v<float> / kGrid), &twiddle.y, &twiddle.x);
    const float2 value = times(read(i), twiddle);
    folded[place & (kPoints - 1)].x += value.x;
    folded[place & (kPoints - 1)].y += value.y;
  }
  fft<kPoints, -1>(folded, out);
}

__global__ void __launch_bounds__(kThreads, 1) transform_face(const __grid_constant__ GaborBatch batch) {
  extern __shared__ float2 columns[];  // [kSpectrumRows][kWidth + 1]
  const float* face = batch.faces + std::size_t{blockIdx.x} * gabor::kPixels;
  float sum = 0;  // Of differences from the first pixel, so that a flat face is exactly zero.
  for (int i = threadIdx.x; i < gabor::kPixels; i += kThreads) sum += face[i] - face[0];
  const float mean = face[0] + block_sum(sum) / gabor::kPixels;

  float2 line[kPoints];
  {
    constexpr int kResidues = kGridHeight / kPoints;
    const int x = threadIdx.x % kWidth;
    const int residue = threadIdx.x / kWidth;
    transform_line<kHeight, kGridHeight>(
        residue,
        [&](int y) {
          return float2{face[y * kWidth + x] - mean, 0};
        },
        line);
#pragma unroll
    for (int i = 0; i < kSpectrumRows / kResidues; ++i)
      columns[(i * kResidues + residue) * (kWidth + 1) + x] = line[i];
  }
  __syncthreads();
  constexpr int kResidues = kGridWidth / kPoints;
  const int row = threadIdx.x / kResidues;
  const int residue = threadIdx.x % kResidues;
  if (row >= kSpectrumRows) return;
  transform_line<kWidth, kGridWidth>(
      residue, [&](int x) { return columns[row * (kWidth + 1) + x]; }, line);
  float2* out = batch.spectra + (std::size_t{blockIdx.x} * kSpectrumRows + row) * kGridWidth + residue;
#pragma unroll
  for (int i = 0; i < kPoints; ++i) out[i * kResidues] = line[i];
}

/// This lane's column of the spectrum times the filter, folded.
__device__ __forceinline__ void fold_band(const float2* spectrum, const gabor::Band& band,
                                          float2 (&folded)[kPoints]) {
  constexpr int kChunk = 16;  // Rows that are loaded together. Those past the band have next to no gain.
  for (int left = 0; left < band.count.x; left += kWarpSize) {
    const int u = band.first.x + left + lane_index();
    const float across = static_cast<float>(u) - band.centre.x;
    const float exponent = across * across * band.falloff.x;
    for (int top = 0; top < band.count.y; top += kPoints) {
#pragma unroll
      for (int chunk = 0; chunk < kPoints; chunk += kChunk) {
        if (top + chunk >= band.count.y) continue;
#pragma unroll
        for (int i = chunk; i < chunk + kChunk; ++i) {
          const int v = band.first.y + top + i;
          const float down = static_cast<float>(v) - band.centre.y;
          const float gain = exp2f(exponent + down * down * band.falloff.y);
          const float2 value = __ldg(spectrum + min(abs(v), kSpectrumRows - 1) * kGridWidth +
                                     ((v < 0 ? -u : u) & (kGridWidth - 1)));
          folded[i].x += gain * value.x;
          folded[i].y += (v < 0 ? -gain : gain) * value.y;
        }
      }
    }
  }
}

__global__ void __launch_bounds__(kThreads, 1) respond(const __grid_constant__ GaborBatch batch) {
  __shared__ float2 rows[gabor::kOrientations][kRows][kWarpSize + 1];
  const int first_filter = blockIdx.x * gabor::kOrientations;
  float2 folded[kPoints] = {};
  float2 line[kPoints];
  fold_band(batch.spectra + std::size_t{blockIdx.y} * kSpectrumRows * kGridWidth,
            batch.bands[first_filter + warp_index()], folded);
  fft<kPoints, 1>(folded, line);
#pragma unroll
  for (int row = 0; row < kRows; ++row) rows[warp_index()][row][lane_index()] = line[row];
  __syncthreads();

  // Neighbouring threads now take neighbouring orientations, to match the features' layout.
  const int orientation = threadIdx.x % gabor::kOrientations;
  const int row = threadIdx.x / gabor::kOrientations;
  if (row >= kRows) return;
  fft<kWarpSize, 1>(rows[orientation][row], line);
  float* features = batch.features + std::size_t{blockIdx.y} * gabor::kFeatures + first_filter + orientation;
#pragma unroll
  for (int column = 0; column < kColumns; ++column) {
    const float magnitude = sqrtf(line[column].x * line[column].x + line[column].y * line[column].y);
    features[gabor::cell_offset(column, row)] = sqrtf(magnitude / (kGridWidth * kGridHeight));
  }
}

}  // namespace

Kernel<GaborBatch> spectrum_kernel() { return {transform_face}; }
Kernel<GaborBatch> response_kernel() { return {respond}; }

GaborBatch plan_gabor() {
  GaborBatch batch;
  for (int index = 0; index < gabor::kFilters; ++index)
    batch.bands[index] = gabor::band_at(index / gabor::kOrientations, index % gabor::kOrientations);
  return batch;
}

}  // namespace mien::cuda
