// Each thread moves one square of 2x2 pixels: four luma samples and two of chroma. Writes are in order, and
// so are reads unless the picture is turned. A frame is a few megabytes, so this takes far less than decoding
// it.

#include "backends/cuda/reduce.cuh"
#include "backends/cuda/video/surface_kernels.h"

namespace mien::cuda {
namespace {

/// Where a sample of an upright plane of this size lies in the coded one.
__device__ int2 coded_from_upright(int x, int y, Size upright, int quarter_turns) {
  switch (quarter_turns) {
    case 1: return {y, upright.width - 1 - x};
    case 2: return {upright.width - 1 - x, upright.height - 1 - y};
    case 3: return {upright.height - 1 - y, x};
    default: return {x, y};
  }
}

__device__ void unpack_sample(const SurfaceUnpacking& job, int plane, int x, int y) {
  const FrameFormat& format = job.video.format;
  const Size size = format.plane_size(plane);
  const int2 from = coded_from_upright(x, y, size, job.video.quarter_turns);
  const std::uint8_t* row = (plane == 0 ? job.luma : job.chroma) + from.y * job.pitch;
  const int column = plane == 0 ? from.x : 2 * from.x + plane - 1;
  const std::size_t to = format.plane_start(plane) + static_cast<std::size_t>(y) * size.width + x;
  if (format.depth == 8) {
    job.planes[to] = row[column];
    return;
  }
  const unsigned sample = reinterpret_cast<const std::uint16_t*>(row)[column];  // In the highest bits.
  reinterpret_cast<std::uint16_t*>(job.planes)[to] = sample >> (16 - format.depth);
  job.planes[compute::offset_of_8bit_planes(format) + to] = sample >> 8;
}

__global__ void unpack_surface(const __grid_constant__ SurfaceUnpacking job) {
  const Size squares = job.video.format.plane_size(1);
  const int index = thread_index();
  if (index >= squares.width * squares.height) return;
  const int x = index % squares.width;
  const int y = index / squares.width;
#pragma unroll
  for (int corner = 0; corner < 4; ++corner) unpack_sample(job, 0, 2 * x + corner % 2, 2 * y + corner / 2);
  unpack_sample(job, 1, x, y);
  unpack_sample(job, 2, x, y);
}

}  // namespace

Kernel<SurfaceUnpacking> surface_unpacking_kernel() { return {unpack_surface}; }

}  // namespace mien::cuda
