#include "backends/cpu/subspace/subspace.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "backends/cpu/parallel.h"
#include "backends/cpu/search/search.h"
#include "backends/cpu/subspace/fourier.h"
#include "backends/cpu/subspace/lapack.h"
#include "backends/cpu/subspace/subspace_kernels.h"
#include "backends/reference/subspace.h"
#include "base/aligned.h"

namespace mien::cpu {
namespace {

using reference::row_of;

/// This many right-hand rows of a Dots fit in the L2 cache.
constexpr int kDotBlock = 48;

/// Bilinear sampling without rotation: each row of the picture is resampled horizontally once, and then rows
/// are blended vertically.
void sample_upright(const compute::WarpJob& job, Size size, float* out) {
  const auto last = static_cast<float>(job.source.size.height - 1);
  std::vector<float> upper(size.width);
  std::vector<float> lower(size.width);
  const auto sample_row = [&](float y, std::vector<float>& row) {
    for (int x = 0; x < size.width; ++x)
      row[x] = grey_at(job.source, {job.source_from_target({static_cast<float>(x), 0}).x, y});
  };
  float top = -2;
  for (int y = 0; y < size.height; ++y) {
    const float place = std::fmin(std::fmax(job.source_from_target({0, static_cast<float>(y)}).y, 0.F), last);
    if (const float before = std::exchange(top, std::floor(place)); top != before) {
      upper.swap(lower);
      if (top != before + 1) sample_row(top, upper);
      sample_row(top + 1, lower);
    }
    for (int x = 0; x < size.width; ++x) *out++ = upper[x] + (lower[x] - upper[x]) * (place - top);
  }
}

class Subspace final : public reference::Subspace {
 public:
  Subspace(const Kernels& kernels, const compute::Queue& queue)
      : kernels_(kernels), own_(subspace_kernels(kernels)), queue_(queue) {}

  void sample(std::span<const compute::WarpJob> jobs, Size size, Address faces) override {
    const Matrix rows = {faces, static_cast<int>(jobs.size()), size.width * size.height};
    for_each(rows.count, [&](int job) {
      const Transform& map = jobs[job].source_from_target;
      if (map.xy == 0 && map.yx == 0 && compute::taps_of(map) == 1)
        return sample_upright(jobs[job], size, row_of(rows, job).data());
      reference::Subspace::sample(jobs.subspan(job, 1), size, rows_of(rows, job, job + 1).values);
    });
  }

  void minmax_normalise(const Matrix& rows) override {
    for_each(rows.count, [&](int r) { own_.minmax_normalise_row(row_of(rows, r).data(), rows.dimensions); });
  }

  void normalise(const Matrix& rows) override {
    for_each(rows.count, [&](int r) {
      float* row = row_of(rows, r).data();
      float square = 0;
      kernels_.dot_rows(row, 1, rows.dimensions, row, &square);
      own_.scale_row(row, rows.dimensions, square > 0 ? 1 / std::sqrt(square) : 0);
    });
  }

  void gabor_features(const Matrix& faces, Address features) override {
    if (!plan_) plan_.emplace();
    const int parts = std::min(faces.count, queue_.threads());
    while (std::ssize(transforms_) < parts) transforms_.push_back(std::make_unique<GaborScratch>());
    for_each_part(parts, [&](int part) {
      for (int face = part; face < faces.count; face += parts) {
        own_.gabor_features(*plan_, row_of(faces, face).data(), *transforms_[part],
                            row_of({features, faces.count, compute::gabor::kFeatures}, face).data());
      }
    });
  }

  void fft2(Address values, int count, Size size, compute::Direction direction) override {
    fourier_.fft2(values.as<float>(), count, size, direction, queue_.threads());
  }

  void subtract(const Matrix& rows, Address mean) override {
    for_each(rows.count,
             [&](int r) { own_.add_row(mean.as<float>(), rows.dimensions, -1, row_of(rows, r).data()); });
  }

  void project(const Matrix& rows, const Matrix& basis, float gain, Address weights) override {
    const int parts = rows.dimensions / basis.dimensions;
    const int group = basis.count / parts;
    const int blocks = divide_up(group, kDotBlock);
    for_each(parts * blocks, [&](int task) {
      const std::ptrdiff_t part = task / blocks;
      const int first = task % blocks * kDotBlock;
      const int vector = task / blocks * group + first;
      own_.dots({rows.values.as<float>() + part * basis.dimensions, rows.count, rows.dimensions,
                 row_of(basis, vector).data(), std::min(kDotBlock, group - first), basis.dimensions,
                 weights.as<float>() + vector, basis.count});
    });
    for (int r = 0; r < rows.count; ++r)
      own_.scale_row(row_of({weights, rows.count, basis.count}, r).data(), basis.count, gain);
  }

  std::vector<compute::Neighbor> search(const Matrix& rows, const Matrix& queries, int k,
                                        compute::Metric metric) override {
    const auto compare = metric == compute::Metric::kL1 ? own_.l1_rows : own_.l2_rows;
    return search_by(compare, rows, queries, k, queue_.threads());
  }

  void average(const Matrix& rows, Address mean) override {
    constexpr int kColumns = 2048;
    for_each(divide_up(rows.dimensions, kColumns), [&](int block) {
      const int first = block * kColumns;
      const int count = std::min(kColumns, rows.dimensions - first);
      float* sums = mean.as<float>() + first;
      std::fill_n(sums, count, 0.F);
      for (int r = 0; r < rows.count; ++r) own_.add_row(&row_of(rows, r)[first], count, 1, sums);
      own_.scale_row(sums, count, 1 / static_cast<float>(rows.count));
    });
  }

  /// For a matrix times its own transpose, only the blocks on and below the diagonal are computed.
  void gemm_nt(const Matrix& rows, const Matrix& others, Address products) override {
    if (rows != others) return project(rows, others, 1, products);
    const std::ptrdiff_t n = rows.count;
    auto* out = products.as<float>();
    for_each(divide_up(rows.count, kDotBlock), [&](int block) {
      const int first = block * kDotBlock;
      const int count = std::min(kDotBlock, rows.count - first);
      const float* start = row_of(rows, first).data();
      own_.dots({start, rows.count - first, rows.dimensions, start, count, rows.dimensions,
                 out + first * n + first, n});
      for (std::ptrdiff_t row = first + count; row < n; ++row) {
        for (std::ptrdiff_t column = first; column < first + count; ++column)
          out[column * n + row] = out[row * n + column];
      }
    });
  }

  void eigh(const Matrix& symmetric, int k, Address values, Address vectors) override {
    lapack_eigh(symmetric.values.as<float>(), symmetric.count, k, queue_.threads(), values.as<float>(),
                vectors.as<float>());
  }

  /// Runs as a 1x1 convolution: `weights` are the pixels, and panels of the columns of `rows` are the kernel.
  /// A group of panels stays in the L2 cache while the weights are read, a few rows at a time.
  void gemm(const Matrix& weights, const Matrix& rows, Address sums) override {
    constexpr int kGroupFloats = 64 * 1024;
    constexpr int kPixels = 6;
    const int width = kernels_.panel_width;
    const std::ptrdiff_t panel_floats = std::ptrdiff_t{rows.count} * width;
    const int group = std::clamp(kGroupFloats / rows.count / width, 1, 16) * width;
    const std::vector<float> no_bias(width);
    split(divide_up(rows.dimensions, group), queue_.threads(), [&](int begin, int end) {
      AlignedFloats storage;
      float* const out = storage.reserve(static_cast<std::size_t>(kPixels + rows.count) * group);
      float* const panels = out + std::ptrdiff_t{kPixels} * group;
      std::fill_n(panels, rows.count * group, 0.F);
      for (int first = begin * group; first < end * group; first += group) {
        const int columns = std::min(group, rows.dimensions - first);
        for (int r = 0; r < rows.count; ++r) {
          for (int at = 0; at < columns; at += width) {
            std::copy_n(&row_of(rows, r)[first + at], std::min(width, columns - at),
                        panels + at / width * panel_floats + std::ptrdiff_t{r} * width);
          }
        }
        for (int top = 0; top < weights.count; top += kPixels) {
          const float* left = row_of(weights, top).data();
          const int pixels = std::min(kPixels, weights.count - top);
          for (int at = 0; at < columns; at += width) {
            kernels_.multiply({.windows = {.segments = &left, .depth = rows.count, .step = rows.count},
                               .weights = panels + at / width * panel_floats,
                               .panel = {.pixels = pixels,
                                         .width = width,
                                         .epilogue = {.bias = no_bias.data()},
                                         .out = out + at,
                                         .pitch = group}});
          }
          for (int r = 0; r < pixels; ++r) {
            std::copy_n(out + std::ptrdiff_t{r} * group, columns,
                        &row_of({sums, weights.count, rows.dimensions}, top + r)[first]);
          }
        }
      }
    });
  }

 private:
  /// Assigns tasks to threads round-robin, which balances tasks of decreasing size.
  template <typename Work>
  void for_each(int tasks, const Work& work) const {
    const int parts = std::clamp(tasks, 1, queue_.threads());
    const auto run_part = [&](int part) {
      for (int task = part; task < tasks; task += parts) work(task);
    };
    for_each_part(parts, std::cref(run_part));
  }

  const Kernels& kernels_;
  const SubspaceKernels& own_;
  const compute::Queue& queue_;
  std::optional<GaborPlan> plan_;
  std::vector<std::unique_ptr<GaborScratch>> transforms_;
  Fourier fourier_{own_.fourier};
};

}  // namespace

std::unique_ptr<compute::SubspaceOperations> make_subspace(const Kernels& kernels,
                                                           const compute::Queue& queue) {
  return std::make_unique<Subspace>(kernels, queue);
}

}  // namespace mien::cpu
