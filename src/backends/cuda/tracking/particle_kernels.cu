// The particle filter, for all faces at once. Two kernels build each face's integral histogram; the third
// gives a particle to each half of a warp, with a lane for each bin, so that a corner is one access; the last
// averages, resamples and adapts, a block for each face. The work is small, so launch overhead limits the
// speed. Votes and weights are whole numbers, so their sums equal the reference's.

#include <cub/block/block_scan.cuh>

#include "backends/cuda/reduce.cuh"
#include "backends/cuda/tracking/particle_kernels.h"

namespace mien::cuda {
namespace {

namespace patch = compute::patch;
using compute::FilterJob;
using compute::FilterSettings;
using compute::FilterState;
using compute::kBins;
using compute::Particle;

__device__ int own_bin() { return threadIdx.x % kBins; }
__device__ int own_group() { return threadIdx.x / kBins; }

__global__ void convert(const __grid_constant__ Conversion job) {
  const FrameFormat& format = job.frame.format;
  const int index = thread_index();
  if (index >= format.plane_start(1)) return;
  const int colour = (index / format.size.width >> format.shift_y) * format.plane_size(1).width +
                     (index % format.size.width >> format.shift_x);
  job.matrix.convert(job.frame.plane(0)[index], job.frame.plane(1)[colour], job.frame.plane(2)[colour],
                     job.picture + std::size_t{kRgb} * index);
}

__global__ void sample_luma(const __grid_constant__ LumaSampling job) {
  static_assert(sizeof(compute::LumaGrid) % kThreads == 0);
  job.grid[thread_index()] = grid_luma(job.frame, thread_index());
}

__global__ void sum_rows(const __grid_constant__ FilterStep step) {
  __shared__ std::uint8_t greys[(kBandLines + 2) * patch::kGreySide];
  __shared__ alignas(16) std::uint8_t votes[kBandLines][patch::kSide + 1][kBins];
  const patch::View view(step.jobs[blockIdx.x].box, step.frame.format.size);
  const int top = blockIdx.y * kBandLines;
#pragma unroll
  for (int i = threadIdx.x; i < sizeof greys; i += kThreads)
    greys[i] = view.grey(step.frame, i % patch::kGreySide - 1, top + i / patch::kGreySide - 1);
  __syncthreads();
#pragma unroll
  for (int i = threadIdx.x; i < kBandLines * patch::kSide; i += kThreads) {
    const int x = i % patch::kSide;
    const int y = i / patch::kSide;
    *reinterpret_cast<uint4*>(votes[y][x]) = {};
    patch::vote(&greys[(y + 1) * patch::kGreySide + x + 1], view.hue(step.frame, x, top + y),
                step.settings.plain, [&](int bin, int count) { votes[y][x][bin] = count; });
  }
  __syncthreads();
  auto& table = step.rooms[blockIdx.x].table;
  int sum = 0;
  table[top + own_group() + 1][0][own_bin()] = 0;
#pragma unroll 16
  for (int x = 0; x < patch::kSide; ++x)
    table[top + own_group() + 1][x + 1][own_bin()] =
        static_cast<float>(sum += votes[own_group()][x][own_bin()]);
  if (threadIdx.x < kBins && blockIdx.y == 0) table[0][0][own_bin()] = 0;
}

__global__ void sum_columns(const __grid_constant__ FilterStep step) {
  auto& table = step.rooms[blockIdx.x].table;
  const int x = blockIdx.y * kBandLines + own_group() + 1;
  float column[patch::kSide];
#pragma unroll
  for (int y = 0; y < patch::kSide; ++y) column[y] = table[y + 1][x][own_bin()];
  float sum = table[0][x][own_bin()] = 0;
#pragma unroll
  for (int y = 0; y < patch::kSide; ++y) table[y + 1][x][own_bin()] = sum += column[y];
}

/// One bin of each cell of a window. The whole warp must take part.
template <bool kPlain>
struct Cells {
  static constexpr int kAcross = kPlain ? 1 : 4;
  static constexpr int kCount = kAcross * kAcross;

  float votes[kCount];
  float total = 0;  // The votes in all bins of this bin's kind.

  __device__ Cells(const FilterScratch& room, const patch::View& view, const Particle& particle) {
    const patch::Window window = view.window_of(particle, kAcross);
    const auto corner = [&](int x, int y) {
      return __ldg(&room.table[window.edges[1][y]][window.edges[0][x]][own_bin()]);
    };
#pragma unroll
    for (int cell = 0; cell < kCount; ++cell) {
      const int x = cell % kAcross;
      const int y = cell / kAcross;
      total += votes[cell] = corner(x + 1, y + 1) - corner(x, y + 1) - (corner(x + 1, y) - corner(x, y)) +
                             patch::floor_of(own_bin(), kPlain);
    }
#pragma unroll
    for (int distance = 1; distance < kBins; distance *= 2) {
      const float other = __shfl_xor_sync(kWholeWarp, total, distance);
      if (compute::kind_of(own_bin() ^ distance, kPlain) == compute::kind_of(own_bin(), kPlain))
        total += other;
    }
  }

  __device__ float similarity(const FilterState& state, const FilterSettings& settings) const {
    float sum = 0;
#pragma unroll
    for (int cell = 0; cell < kCount; ++cell) sum += sqrtf(votes[cell]) * state.roots[cell][own_bin()];
    sum *= share_of(compute::kind_of(own_bin(), kPlain), settings) * rsqrtf(total);
#pragma unroll
    for (int distance = 1; distance < kBins; distance *= 2) sum += __shfl_xor_sync(kWholeWarp, sum, distance);
    return sum;
  }
};

__global__ void __launch_bounds__(kThreads) weigh(const __grid_constant__ FilterStep step) {
  __shared__ float4 places[kParticlesInABlock];
  const FilterJob job = step.jobs[blockIdx.x];
  if (job.kind != FilterJob::Kind::kAdvance) return;
  const FilterSettings& settings = step.settings;
  const FilterState& state = *job.state.as<FilterState>();
  FilterScratch& room = step.rooms[blockIdx.x];
  const patch::View view(job.box, step.frame.format.size);
  const int first = blockIdx.y * kParticlesInABlock;
  const int count = min(kParticlesInABlock, settings.particles - first);
  if (threadIdx.x < count) {
    Particle particle = moved(state.particles[first + threadIdx.x], first + threadIdx.x, job, settings);
    view.confine(particle);
    room.candidates[first + threadIdx.x] = particle;
    places[threadIdx.x] = {particle.centre.x, particle.centre.y, particle.width};
  }
  __syncthreads();
  for (int i = own_group(); i < kParticlesInABlock; i += kThreads / kBins) {
    const float4 place = places[min(i, count - 1)];
    const Particle particle = {{place.x, place.y}, {}, place.z};
    const float similarity = settings.plain ? Cells<true>(room, view, particle).similarity(state, settings)
                                            : Cells<false>(room, view, particle).similarity(state, settings);
    if (i < count && own_bin() == 0) room.similarities[first + i] = similarity;
  }
}

/// Returns the candidates' weighted mean.
__device__ Particle draw_particles(const FilterScratch& room, const FilterJob& job,
                                   const FilterSettings& settings) {
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ Scan::TempStorage scan_room;
  __shared__ int sums[FilterSettings::kMaxParticles];
  const int count = settings.particles;
  float best = 0;
  for (int i = threadIdx.x; i < count; i += kThreads) best = fmaxf(best, room.similarities[i]);
  best = block_max(best);

  const Point origin = {job.box.x, job.box.y};  // Offsets from it keep the sums precise.
  Particle sum;
  int total = 0;
  for (int first = 0; first < count; first += kThreads) {
    const int i = first + threadIdx.x;
    const int weight = i < count ? weight_of(room.similarities[i], best, settings) : 0;
    int running = 0;
    int all = 0;
    Scan(scan_room).InclusiveSum(weight, running, all);
    if (i < count) {
      sums[i] = total + running;
      const auto [centre, move, width] = room.candidates[i];
      const auto share = static_cast<float>(weight);
      sum = {{sum.centre.x + share * (centre.x - origin.x), sum.centre.y + share * (centre.y - origin.y)},
             {sum.move.x + share * move.x, sum.move.y + share * move.y},
             sum.width + share * width};
    }
    total += all;
    __syncthreads();
  }
  for (int i = threadIdx.x; i < count; i += kThreads)
    job.state.as<FilterState>()->particles[i] = room.candidates[parent_of(i, sums, count, job)];
  const auto mean = [&](float part) { return block_sum(part) / static_cast<float>(total); };
  return {{origin.x + mean(sum.centre.x), origin.y + mean(sum.centre.y)},
          {mean(sum.move.x), mean(sum.move.y)},
          mean(sum.width)};
}

/// Adapts the target histogram, with one warp. Returns the similarity.
template <bool kPlain>
__device__ float adapt(const Cells<kPlain>& cells, const FilterJob& job, const FilterSettings& settings) {
  FilterState& state = *job.state.as<FilterState>();
  const bool starts = job.kind == FilterJob::Kind::kStart;
  const float similarity = starts ? 1 : cells.similarity(state, settings);
  __syncwarp();
  if (own_group() != 0 || (!starts && similarity < job.least_similarity)) return similarity;
#pragma unroll
  for (int cell = 0; cell < compute::kCells; ++cell) {
    const float share = cell < cells.kCount ? cells.votes[cell % cells.kCount] / cells.total : 0;
    float& root = state.roots[cell][own_bin()];
    root = starts ? sqrtf(share) : compute::adapted_root(root, share, job.adaptation);
  }
  return similarity;
}

__global__ void __launch_bounds__(kThreads) resample(const __grid_constant__ FilterStep step) {
  const FilterJob job = step.jobs[blockIdx.x];
  const FilterSettings& settings = step.settings;
  const FilterScratch& room = step.rooms[blockIdx.x];
  Particle result = {{job.box.x + job.box.width / 2, job.box.y + job.box.height / 2}, {}, job.box.width};
  if (job.kind == FilterJob::Kind::kAdvance) {
    result = draw_particles(room, job, settings);
  } else {
    for (int i = threadIdx.x; i < settings.particles; i += kThreads) {
      Particle& particle = job.state.as<FilterState>()->particles[i];
      particle = {result.centre, job.kind == FilterJob::Kind::kStart ? Point() : particle.move, result.width};
    }
  }
  if (warp_index() != 0) return;
  const patch::View view(job.box, step.frame.format.size);
  const float similarity = settings.plain ? adapt(Cells<true>(room, view, result), job, settings)
                                          : adapt(Cells<false>(room, view, result), job, settings);
  if (threadIdx.x == 0) step.estimates[blockIdx.x] = {view.box_of(result), result.move, similarity};
}

}  // namespace

Kernel<Conversion> conversion_kernel() { return {convert}; }
Kernel<LumaSampling> luma_sampling_kernel() { return {sample_luma}; }
Kernel<FilterStep> sum_rows_kernel() { return {sum_rows}; }
Kernel<FilterStep> sum_columns_kernel() { return {sum_columns}; }
Kernel<FilterStep> weigh_kernel() { return {weigh}; }
Kernel<FilterStep> resample_kernel() { return {resample}; }

}  // namespace mien::cuda
