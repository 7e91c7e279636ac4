#include "backends/cuda/subspace/subspace.h"

#include <optional>

#include "backends/cuda/image/picture_jobs.h"
#include "backends/cuda/search/search.h"
#include "backends/cuda/subspace/eigensolver.h"
#include "backends/cuda/subspace/fourier_kernels.h"
#include "backends/cuda/subspace/gabor_kernels.h"
#include "backends/cuda/subspace/row_kernels.h"

namespace mien::cuda {
namespace {

using compute::Address;
using compute::Matrix;

class Subspace final : public compute::SubspaceOperations {
 public:
  Subspace(compute::Queue& queue, const Gpu& gpu) : queue_(queue), gabor_(plan_gabor()) {
    gpu.allow_shared_memory(spectrum_kernel().address());
  }

  void sample(std::span<const compute::WarpJob> jobs, Size size, Address faces) override {
    run_picture_jobs(queue_, scratch_, sample_kernel(), jobs, size, faces, sizeof(float));
  }

  void minmax_normalise(const Matrix& rows) override { launch(minmax_kernel()(rows.count, {rows})); }
  void normalise(const Matrix& rows) override { launch(normalise_kernel()(rows.count, {rows})); }

  void gabor_features(const Matrix& faces, Address features) override {
    constexpr int kGroup = 256;  // This many faces' spectra fit in a large GPU's cache.
    gabor_.spectra = scratch_.reserve(queue_, kSpectrumBytes * std::min(faces.count, kGroup)).as<float2>();
    for (int first = 0; first < faces.count; first += kGroup) {
      const int count = std::min(kGroup, faces.count - first);
      gabor_.faces = rows_of(faces, first, first + count).values.as<float>();
      gabor_.features = features.as<float>() + std::ptrdiff_t{first} * compute::gabor::kFeatures;
      launch(spectrum_kernel()(count, gabor_, kSpectrumSharedBytes));
      launch(response_kernel()(dim3(compute::gabor::kScales, count), gabor_));
    }
  }

  void fft2(Address values, int count, Size size, compute::Direction direction) override {
    const int tiles = count * (size.width * size.height / FourierLines::kTile);
    for (const bool down : {false, true})
      launch(fourier_kernel()(tiles, {values.as<float2>(), size, down, direction}));
  }

  void subtract(const Matrix& rows, Address mean) override {
    launch(subtract_kernel()(rows.count, {rows, mean}));
  }

  void project(const Matrix& rows, const Matrix& basis, float gain, Address weights) override {
    const int parts = rows.dimensions / basis.dimensions;
    const dim3 grid(divide_up(rows.count, Projection::kTile),
                    divide_up(basis.count / parts, Projection::kTile), parts);
    launch(project_kernel()(grid, {rows, basis, gain, weights.as<float>()}));
  }

  std::vector<compute::Neighbor> search(const Matrix& rows, const Matrix& queries, int k,
                                        compute::Metric metric) override {
    return search_by(metric, queue_, scratch_, rows, queries, k);
  }

  void average(const Matrix& rows, Address mean) override {
    launch(average_kernel()(divide_up(rows.dimensions, kAveragedColumns), {rows, mean}));
  }

  void gemm_nt(const Matrix& left, const Matrix& right, Address products) override {
    blas().multiply(left, right, Blas::Right::kDotted, queue_.precision(), products);
  }

  void eigh(const Matrix& symmetric, int k, Address values, Address vectors) override {
    cuda::eigh(queue_, blas(), scratch_, symmetric, k, values, vectors);
  }

  void gemm(const Matrix& weights, const Matrix& rows, Address sums) override {
    blas().multiply(weights, rows, Blas::Right::kSummed, queue_.precision(), sums);
  }

 private:
  void launch(const KernelCall& call) const { call.launch(stream_of(queue_)); }
  Blas& blas() { return blas_ ? *blas_ : blas_.emplace(queue_); }

  compute::Queue& queue_;
  GaborBatch gabor_;
  compute::Scratch scratch_;
  std::optional<Blas> blas_;
};

}  // namespace

std::unique_ptr<compute::SubspaceOperations> make_subspace(compute::Queue& queue, const Gpu& gpu) {
  return std::make_unique<Subspace>(queue, gpu);
}

}  // namespace mien::cuda
