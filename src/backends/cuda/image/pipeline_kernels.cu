#include "backends/cuda/image/pipeline_kernels.h"
#include "backends/cuda/reduce.cuh"
#include "compute/sharpness.h"

namespace mien::cuda {
namespace {

/// Calls `compute(x, y, rgb)` for this thread's pixel of `target`, if it has one.
template <typename Compute>
__device__ void compute_pixel(Size size, std::uint8_t* target, const Compute& compute) {
  const int index = thread_index();
  if (index < size.width * size.height)
    compute(index % size.width, index / size.width, target + std::size_t{kRgb} * index);
}

template <typename Job>
__device__ std::uint8_t* own_target(const PictureJobs<Job>& batch) {
  return batch.target + blockIdx.y * compute::bytes_of(batch.size);
}

__global__ void downsample4(const PictureJobs<compute::DownsampleJob> batch) {
  const compute::DownsampleJob job = batch.jobs[blockIdx.y];
  compute_pixel(job.target_size(), job.target.as<std::uint8_t>(), [&](int x, int y, std::uint8_t* rgb) {
    for (int c = 0; c < kRgb; ++c) rgb[c] = downsampled_value(job.source, x, y, c);
  });
}

__global__ void crop(const PictureJobs<compute::CropJob> batch) {
  const compute::CropJob job = batch.jobs[blockIdx.y];
  compute_pixel(batch.size, own_target(batch), [&](int x, int y, std::uint8_t* rgb) {
    const Size whole = job.source.size;
    const bool inside = job.left + x < whole.width && job.top + y < whole.height;
    const std::size_t from =
        compute::bytes_of({whole.width, job.top + y}) + compute::bytes_of({job.left + x, 1});
    for (int c = 0; c < kRgb; ++c) rgb[c] = inside ? job.source.pixels.as<std::uint8_t>()[from + c] : 0;
  });
}

__global__ void warp(const PictureJobs<compute::WarpJob> batch) {
  const compute::WarpJob job = batch.jobs[blockIdx.y];
  compute_pixel(batch.size, own_target(batch),
                [&](int x, int y, std::uint8_t* rgb) { warp_pixel(job, x, y, rgb); });
}

__global__ void sample(const PictureJobs<compute::WarpJob> batch) {
  const compute::WarpJob job = batch.jobs[blockIdx.y];
  const auto [width, height] = batch.size;
  const int index = thread_index();
  if (index >= width * height) return;
  reinterpret_cast<float*>(batch.target)[std::size_t{blockIdx.y} * width * height + index] =
      sampled_grey(job, compute::taps_of(job.source_from_target), index % width, index / width);
}

__global__ void pack(const Packing job) {
  compute_pixel(job.size, job.target, [&](int x, int y, std::uint8_t* rgb) {
    for (int c = 0; c < kRgb; ++c)
      rgb[c] = job.source[y * job.row_stride + x * job.pixel_stride + c * job.channel_stride];
  });
}

__global__ void measure_sharpness(const SharpnessScan scan) {
  const int crop = thread_index() / kWarpSize;
  if (crop >= scan.count) return;
  const Size cells = compute::SharpnessSums::cells_of(scan.size);
  compute::SharpnessSums sums;
#pragma unroll 4
  for (int cell = threadIdx.x % kWarpSize; cell < cells.width * cells.height; cell += kWarpSize) {
    sums.add_cell(scan.crops + crop * compute::bytes_of(scan.size), scan.size, cell);
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    sums.values += __shfl_xor_sync(kWholeWarp, sums.values, distance);
    sums.squares += __shfl_xor_sync(kWholeWarp, sums.squares, distance);
    sums.detail += __shfl_xor_sync(kWholeWarp, sums.detail, distance);
    sums.busy_cells += __shfl_xor_sync(kWholeWarp, sums.busy_cells, distance);
  }
  if (threadIdx.x % kWarpSize == 0) scan.results[crop] = sums.sharpness(cells.width * cells.height);
}

__global__ void scan_anchors(const __grid_constant__ AnchorScan scan) {
  compute::Candidate face{static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z), thread_index()};
  if (face.anchor >= scan.head.grids[face.grid].anchors || !decode_anchor(scan.head, scan.outputs, face))
    return;
  const int slot = atomicAdd(scan.count, 1);
  if (slot < scan.capacity) scan.found[slot] = face;
}

}  // namespace

Kernel<PictureJobs<compute::DownsampleJob>> downsample_kernel() { return {downsample4}; }
Kernel<PictureJobs<compute::CropJob>> crop_kernel() { return {crop}; }
Kernel<PictureJobs<compute::WarpJob>> warp_kernel() { return {warp}; }
Kernel<PictureJobs<compute::WarpJob>> sample_kernel() { return {sample}; }
Kernel<Packing> pack_kernel() { return {pack}; }
Kernel<SharpnessScan> sharpness_kernel() { return {measure_sharpness}; }
Kernel<AnchorScan> anchor_kernel() { return {scan_anchors}; }

}  // namespace mien::cuda
