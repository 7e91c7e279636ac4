#pragma once

#include <algorithm>

#include "backends/cuda/image/pipeline_kernels.h"
#include "backends/cuda/queue.h"
#include "compute/scratch.h"

namespace mien::cuda {

/// Uploads the list of jobs to `scratch`, and launches the kernel on it.
template <typename Job>
void run_picture_jobs(compute::Queue& queue, compute::Scratch& scratch, Kernel<PictureJobs<Job>> kernel,
                      std::span<const Job> jobs, Size size, compute::Address target,
                      std::size_t pixel_bytes = kRgb) {
  constexpr std::size_t kMaxJobs = 65'535;
  const std::int64_t pixels = std::int64_t{size.width} * size.height;
  for (std::size_t first = 0; first < jobs.size(); first += kMaxJobs) {
    const std::span some = jobs.subspan(first, std::min(kMaxJobs, jobs.size() - first));
    const compute::Address list = scratch.mirror(queue, std::as_bytes(some));
    const compute::Address own_target = target + first * pixels * pixel_bytes;
    kernel(dim3(blocks_for(pixels), some.size()), {list.as<Job>(), size, own_target.as<std::uint8_t>()})
        .launch(stream_of(queue));
  }
}

}  // namespace mien::cuda
