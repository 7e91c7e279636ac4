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
  explicit Subspace(QueueContext& station) : station_(station) {}

  void sample(std::span<const compute::WarpJob> jobs, Size size, Address faces) override {
    gles::sample(station_, jobs, size, faces);
  }
  void stretch(const Matrix& rows) override { gles::stretch(station_.gpu, rows); }
  void normalise(const Matrix& rows) override { gles::normalise(station_.gpu, rows); }
  void filter(const Matrix& faces, Address features) override { fourier().filter(faces, features); }
  void transform(Address values, int count, Size size, compute::Direction direction) override {
    fourier().transform(values, count, size, direction);
  }
  void subtract(const Matrix& rows, Address mean) override { gles::subtract(station_.gpu, rows, mean); }
  void project(const Matrix& rows, const Matrix& basis, float gain, Address weights) override {
    gles::project(station_.gpu, rows, basis, gain, weights);
  }
  std::vector<compute::Neighbor> search(const Matrix& rows, const Matrix& queries, int k,
                                        compute::Metric metric) override {
    return gles::search(station_, rows, queries, k, metric);
  }

  void average(const Matrix& /*rows*/, Address /*mean*/) override { refuse("training"); }
  void correlate(const Matrix& /*left*/, const Matrix& /*right*/, Address /*products*/) override {
    refuse("training");
  }
  void decompose(const Matrix& /*symmetric*/, int /*k*/, Address /*values*/, Address /*vectors*/) override {
    refuse("training");
  }
  void combine(const Matrix& /*weights*/, const Matrix& /*rows*/, Address /*sums*/) override {
    refuse("training");
  }

 private:
  Fourier& fourier() { return fourier_ ? *fourier_ : fourier_.emplace(station_); }

  QueueContext& station_;
  std::optional<Fourier> fourier_;
};

class Queue final : public compute::Queue {
 public:
  explicit Queue(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  QueueContext& station() { return station_; }

  bool reads_host_memory() const override { return false; }
  compute::Buffer allocate(std::size_t bytes) override { return gpu_->allocate(bytes); }
  void upload(std::span<const std::byte> source, Address target) override { gpu_->upload(source, target); }
  void download(Address source, std::span<std::byte> target) override { gpu_->download(source, target); }
  void finish() override { gpu_->finish(); }

  void run(const compute::Executable& executable, int samples, Address input, Address outputs) override {
    static_cast<const Executable&>(executable).run(station_, samples, input, outputs);
  }
  void shrink(std::span<const compute::ShrinkJob> jobs) override {
    for (const compute::ShrinkJob& job : jobs) gles::shrink(station_, job);
  }
  void cut(std::span<const compute::CutJob> jobs, Size size, Address target) override {
    gles::cut(station_, jobs, size, target);
  }
  void warp(std::span<const compute::WarpJob> jobs, Size size, Address target) override {
    gles::warp(station_, jobs, size, target);
  }
  std::vector<float> measure_sharpness(Address crops, int count, Size size) override {
    return gles::measure_sharpness(station_, crops, count, size);
  }
  std::vector<compute::Candidate> find_candidates(const compute::AnchorHead& head, Address outputs) override {
    return gles::find_candidates(station_, head, outputs);
  }
  std::vector<compute::Neighbor> search(const Matrix& rows, const Matrix& queries, int k) override {
    return gles::search(station_, rows, queries, k, compute::Metric::kDot);
  }

  compute::SubspaceOperations& subspace() override { return subspace_; }
  compute::PerceptronOperations& perceptron() override { refuse("training"); }
  compute::VideoOperations& video() override { refuse("the particle filter"); }

 private:
  std::shared_ptr<Gpu> gpu_;
  QueueContext station_{*gpu_, *this};
  Subspace subspace_{station_};
};

}  // namespace

std::unique_ptr<compute::Queue> make_queue(std::shared_ptr<Gpu> gpu) {
  return std::make_unique<Queue>(std::move(gpu));
}

QueueContext& station_of(compute::Queue& queue) { return static_cast<Queue&>(queue).station(); }

}  // namespace mien::gles
