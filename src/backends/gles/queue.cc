#include "backends/gles/queue.h"

#include <optional>

#include "backends/gles/anchors.h"
#include "backends/gles/executable.h"
#include "backends/gles/fourier.h"
#include "backends/gles/matrices.h"
#include "backends/gles/pictures.h"
#include "base/error.h"

namespace mien::gles {
namespace {

using compute::Address;
using compute::Matrix;

/// For the stages that the device hands to the CPU.
[[noreturn]] void refuse(std::string_view stage) { fail("OpenGL ES has no operations for {}", stage); }

class Subspace final : public compute::SubspaceOperations {
 public:
  explicit Subspace(QueueContext& context) : context_(context) {}

  void sample(std::span<const compute::WarpJob> jobs, Size size, Address faces) override {
    gles::sample(context_, jobs, size, faces);
  }
  void minmax_normalise(const Matrix& rows) override { gles::minmax_normalise(context_.gpu, rows); }
  void normalise(const Matrix& rows) override { gles::normalise(context_.gpu, rows); }
  void gabor_features(const Matrix& faces, Address features) override {
    fourier().gabor_features(faces, features);
  }
  void fft2(Address values, int count, Size size, compute::Direction direction) override {
    fourier().fft2(values, count, size, direction);
  }
  void subtract(const Matrix& rows, Address mean) override { gles::subtract(context_.gpu, rows, mean); }
  void project(const Matrix& rows, const Matrix& basis, float gain, Address weights) override {
    gles::project(context_.gpu, rows, basis, gain, weights);
  }
  std::vector<compute::Neighbor> search(const Matrix& rows, const Matrix& queries, int k,
                                        compute::Metric metric) override {
    return gles::search(context_, rows, queries, k, metric);
  }

  void average(const Matrix& /*rows*/, Address /*mean*/) override { refuse("training"); }
  void gemm_nt(const Matrix& /*left*/, const Matrix& /*right*/, Address /*products*/) override {
    refuse("training");
  }
  void eigh(const Matrix& /*symmetric*/, int /*k*/, Address /*values*/, Address /*vectors*/) override {
    refuse("training");
  }
  void gemm(const Matrix& /*weights*/, const Matrix& /*rows*/, Address /*sums*/) override {
    refuse("training");
  }

 private:
  Fourier& fourier() { return fourier_ ? *fourier_ : fourier_.emplace(context_); }

  QueueContext& context_;
  std::optional<Fourier> fourier_;
};

class Queue final : public compute::Queue {
 public:
  explicit Queue(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  QueueContext& context() { return context_; }

  bool reads_host_memory() const override { return false; }
  compute::Buffer allocate(std::size_t bytes) override { return gpu_->allocate(bytes); }
  void upload(std::span<const std::byte> source, Address target) override { gpu_->upload(source, target); }
  void download(Address source, std::span<std::byte> target) override { gpu_->download(source, target); }
  void finish() override { gpu_->finish(); }

  void run(const compute::Executable& executable, int samples, Address input, Address outputs) override {
    static_cast<const Executable&>(executable).run(context_, samples, input, outputs);
  }
  void downsample4(std::span<const compute::DownsampleJob> jobs) override {
    for (const compute::DownsampleJob& job : jobs) gles::downsample4(context_, job);
  }
  void crop(std::span<const compute::CropJob> jobs, Size size, Address target) override {
    gles::crop(context_, jobs, size, target);
  }
  void warp(std::span<const compute::WarpJob> jobs, Size size, Address target) override {
    gles::warp(context_, jobs, size, target);
  }
  std::vector<float> measure_sharpness(Address crops, int count, Size size) override {
    return gles::measure_sharpness(context_, crops, count, size);
  }
  std::vector<compute::Candidate> find_candidates(const compute::AnchorHead& head, Address outputs) override {
    return gles::find_candidates(context_, head, outputs);
  }
  std::vector<compute::Neighbor> search(const Matrix& rows, const Matrix& queries, int k) override {
    return gles::search(context_, rows, queries, k, compute::Metric::kDot);
  }

  compute::SubspaceOperations& subspace() override { return subspace_; }
  compute::PerceptronOperations& perceptron() override { refuse("training"); }
  compute::VideoOperations& video() override { refuse("the particle filter"); }

 private:
  std::shared_ptr<Gpu> gpu_;
  QueueContext context_{*gpu_, *this};
  Subspace subspace_{context_};
};

}  // namespace

std::unique_ptr<compute::Queue> make_queue(std::shared_ptr<Gpu> gpu) {
  return std::make_unique<Queue>(std::move(gpu));
}

QueueContext& context_of(compute::Queue& queue) { return static_cast<Queue&>(queue).context(); }

}  // namespace mien::gles
