#include "backends/cuda/queue.h"

#include <unistd.h>

#include <algorithm>

#include "backends/cuda/image/picture_jobs.h"
#include "backends/cuda/mlp/perceptron.h"
#include "backends/cuda/network/graph_cache.h"
#include "backends/cuda/search/quantized_index.h"
#include "backends/cuda/search/search.h"
#include "backends/cuda/staging.h"
#include "backends/cuda/subspace/subspace.h"
#include "backends/cuda/tracking/particle_filter.h"

namespace mien::cuda {
namespace {

using compute::Address;
using compute::Candidate;
using compute::Neighbor;

class Queue final : public compute::Queue {
 public:
  Queue(const Gpu& gpu, std::shared_ptr<JpegEngines> engines) : gpu_(gpu), engines_(std::move(engines)) {
    gpu_.activate();
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  }
  ~Queue() override {
    if (getpid() != gpu_.process) {
      std::ignore = subspace_.release();  // Its libraries' handles belong to the parent process.
      return;
    }
    subspace_.reset();
    cudaStreamDestroy(stream_);
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  bool reads_host_memory() const override { return false; }
  compute::Buffer allocate(std::size_t bytes) override { return gpu_.allocate(bytes); }

  void upload(std::span<const std::byte> source, Address target) override {
    if (threads() > 1 && source.size() >= Staging::kLeastBytes)
      return staging_.upload(source, target.as<std::byte>(), stream());
    // From pageable memory, the call returns once the driver has taken its own copy.
    check(cudaMemcpyAsync(target.as<void>(), source.data(), source.size(), cudaMemcpyHostToDevice, stream()));
  }

  void download(Address source, std::span<std::byte> target) override {
    check(cudaMemcpyAsync(target.data(), source.as<void>(), target.size(), cudaMemcpyDeviceToHost, stream()));
    finish();
  }

  void finish() override { check(cudaStreamSynchronize(stream())); }

  void run(const compute::Executable& untyped, int samples, Address input, Address outputs) override {
    const auto& executable = static_cast<const Executable&>(untyped);
    int limit = std::min(samples, executable.max_samples());
    Address arena;
    for (bool reserved = false; !reserved;) {
      try {
        arena = arena_.reserve(*this, executable.arena_bytes(limit));
        reserved = true;
      } catch (const compute::OutOfMemory&) {
        if (limit == 1) throw;
        limit /= 2;
      }
    }
    for (int first = 0; first < samples; first += limit) {
      graphs_.launch(executable, {first, std::min(limit, samples - first), samples, input, outputs, arena},
                     stream());
    }
  }

  bool decode(std::span<const compute::JpegJob> jobs) override {
    return engines_->decode(jobs, jpeg_state_, stream());
  }

  Address borrow(const Pixels& pixels, Address room) override {
    gpu_.activate();
    check(cudaStreamSynchronize(cudaStreamLegacy));
    if (compute::is_packed(pixels)) return {const_cast<std::uint8_t*>(pixels.data)};
    const Size size = {pixels.width, pixels.height};
    pack_kernel()(blocks_for(std::int64_t{size.width} * size.height),
                  {pixels.data, size, pixels.row_stride, pixels.pixel_stride, pixels.channel_stride,
                   room.as<std::uint8_t>()})
        .launch(stream_);
    return room;
  }

  void downsample4(std::span<const compute::DownsampleJob> jobs) override {
    Size largest;
    for (const compute::DownsampleJob& job : jobs)
      largest = std::ranges::max(largest, job.target_size(), {}, compute::bytes_of);
    run_picture_jobs(*this, jobs_, downsample_kernel(), jobs, largest, {});
  }

  void crop(std::span<const compute::CropJob> jobs, Size size, Address target) override {
    run_picture_jobs(*this, jobs_, crop_kernel(), jobs, size, target);
  }

  void warp(std::span<const compute::WarpJob> jobs, Size size, Address target) override {
    run_picture_jobs(*this, jobs_, warp_kernel(), jobs, size, target);
  }

  std::vector<float> measure_sharpness(Address crops, int count, Size size) override {
    std::vector<float> values(count);
    const Address results = results_.reserve(*this, count * sizeof(float));
    sharpness_kernel()(blocks_for(std::int64_t{32} * count),
                       {crops.as<std::uint8_t>(), count, size, results.as<float>()})
        .launch(stream());
    download(results, std::as_writable_bytes(std::span(values)));
    return values;
  }

  std::vector<Candidate> find_candidates(const compute::AnchorHead& head, Address outputs) override {
    constexpr int kUsualCandidates = 4096;
    const int anchors = std::ranges::max(head.grids, {}, &compute::AnchorGrid::anchors).anchors;
    Address list;
    int count = kUsualCandidates;
    for (int capacity = 0; capacity < count;) {
      capacity = count;
      const Address counter = results_.reserve(*this, sizeof(int) + capacity * sizeof(Candidate));
      list = counter + sizeof(int);
      check(cudaMemsetAsync(counter.as<void>(), 0, sizeof(int), stream()));
      anchor_kernel()(dim3(blocks_for(anchors), head.samples, compute::AnchorHead::kGrids),
                      {head, outputs.as<float>(), counter.as<int>(), list.as<Candidate>(), capacity})
          .launch(stream_);
      download(counter, std::as_writable_bytes(std::span(&count, 1)));
    }
    std::vector<Candidate> found(count);
    if (count > 0) download(list, std::as_writable_bytes(std::span(found)));
    std::ranges::sort(found, compute::comes_before);
    return found;
  }

  std::vector<Neighbor> search(const compute::Matrix& rows, const compute::Matrix& queries, int k) override {
    return search_by(compute::Metric::kDot, *this, arena_, rows, queries, k);
  }

  std::shared_ptr<const compute::QuantizedIndex> quantize(const compute::Matrix& rows) override {
    return make_quantized_index(*this, rows);
  }

  compute::SubspaceOperations& subspace() override {
    if (!subspace_) subspace_ = make_subspace(*this, gpu_);
    return *subspace_;
  }

  compute::PerceptronOperations& perceptron() override {
    if (!perceptron_) perceptron_ = make_perceptron(*this, gpu_);
    return *perceptron_;
  }

  compute::VideoOperations& video() override { return *video_; }

  /// Any thread may hold the queue, so each call makes its GPU current.
  cudaStream_t stream() const {
    gpu_.activate();
    return stream_;
  }

  compute::Scratch& arena() { return arena_; }

 private:
  Gpu gpu_;
  std::shared_ptr<JpegEngines> engines_;
  JpegEngines::State jpeg_state_;
  cudaStream_t stream_ = nullptr;
  compute::Scratch arena_;
  compute::Scratch jobs_;
  compute::Scratch results_;
  GraphCache graphs_;
  Staging staging_{gpu_};
  std::unique_ptr<compute::SubspaceOperations> subspace_;
  std::unique_ptr<compute::PerceptronOperations> perceptron_;
  std::unique_ptr<compute::VideoOperations> video_ = make_video(*this);
};

}  // namespace

std::unique_ptr<compute::Queue> make_queue(const Gpu& gpu, std::shared_ptr<JpegEngines> engines) {
  return std::make_unique<Queue>(gpu, std::move(engines));
}

cudaStream_t stream_of(compute::Queue& queue) { return static_cast<Queue&>(queue).stream(); }

compute::Scratch& arena_of(compute::Queue& queue) { return static_cast<Queue&>(queue).arena(); }

}  // namespace mien::cuda
