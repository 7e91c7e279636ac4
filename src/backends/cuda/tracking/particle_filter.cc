#include "backends/cuda/tracking/particle_filter.h"

#include "backends/cuda/queue.h"
#include "backends/cuda/tracking/particle_kernels.h"
#include "backends/cuda/video/nvdec.h"
#include "compute/scratch.h"

namespace mien::cuda {
namespace {

class Video final : public compute::VideoOperations {
 public:
  explicit Video(compute::Queue& queue) : queue_(queue) {}

  std::unique_ptr<compute::VideoDecoder> open_decoder(const CodedVideo& video) override {
    return open_nvdec(queue_, video);
  }

  void to_rgb(const compute::DeviceFrame& frame, compute::Address picture) override {
    conversion_kernel()(blocks_for(static_cast<std::int64_t>(frame.format.plane_start(1))),
                        {frame, ColourMatrix(frame.format), picture.as<std::uint8_t>()})
        .launch(stream_of(queue_));
  }

  compute::LumaGrid sample_luma(const compute::DeviceFrame& frame) override {
    compute::LumaGrid grid;
    const compute::Address room = grid_.reserve(queue_, grid.size());
    luma_sampling_kernel()(blocks_for(std::ssize(grid)), {frame, room.as<std::uint8_t>()})
        .launch(stream_of(queue_));
    queue_.download(room, std::as_writable_bytes(std::span(grid)));
    return grid;
  }

  std::vector<compute::Estimate> filter(const compute::DeviceFrame& frame,
                                        std::span<const compute::FilterJob> jobs,
                                        const compute::FilterSettings& settings) override {
    std::vector<compute::Estimate> estimates(jobs.size());
    if (jobs.empty()) return estimates;
    const std::span bytes = std::as_writable_bytes(std::span(estimates));
    const compute::Address rooms = rooms_.reserve(queue_, jobs.size() * sizeof(FilterScratch) + bytes.size());
    const compute::Address results = rooms + jobs.size() * sizeof(FilterScratch);
    const FilterStep step = {frame, settings,
                             jobs_.mirror(queue_, std::as_bytes(jobs)).as<compute::FilterJob>(),
                             rooms.as<FilterScratch>(), results.as<compute::Estimate>()};
    cudaStream_t stream = stream_of(queue_);
    const dim3 bands(jobs.size(), compute::patch::kSide / kBandLines);
    sum_rows_kernel()(bands, step).launch(stream);
    sum_columns_kernel()(bands, step).launch(stream);
    if (std::ranges::count(jobs, compute::FilterJob::Kind::kAdvance, &compute::FilterJob::kind) > 0)
      weigh_kernel()(dim3(jobs.size(), divide_up(settings.particles, kParticlesInABlock)), step)
          .launch(stream);
    resample_kernel()(jobs.size(), step).launch(stream);
    queue_.download(results, bytes);
    return estimates;
  }

 private:
  compute::Queue& queue_;
  compute::Scratch grid_;
  compute::Scratch jobs_;
  compute::Scratch rooms_;
};

}  // namespace

std::unique_ptr<compute::VideoOperations> make_video(compute::Queue& queue) {
  return std::make_unique<Video>(queue);
}

}  // namespace mien::cuda
