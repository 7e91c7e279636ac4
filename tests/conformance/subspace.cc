#include "compute/subspace.h"

#include <cmath>

#include "compute/gabor.h"
#include "conformance/conformance.h"
#include "support/random.h"

namespace mien::test {
namespace {

namespace gabor = compute::gabor;

using compute::Matrix;
using compute::Queue;
using Floats = std::vector<float>;

/// The norm of the error divided by the norm of the truth. NaN if any value is NaN.
double relative_error(const Floats& values, const Floats& truth) {
  double error = 0;
  double norm = 1e-30;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    error += std::pow(values[i] - truth[i], 2);
    norm += std::pow(truth[i], 2);
  }
  return std::sqrt(error / norm);
}

class SubspaceConformance : public Conformance {
 protected:
  Matrix matrix(Queue& queue, const Floats& values, int dimensions) {
    return {put(queue, values), static_cast<int>(values.size()) / dimensions, dimensions};
  }
  Matrix random_matrix(Queue& queue, int count, int dimensions) {
    return matrix(queue, Random(count + dimensions).floats(std::size_t{1} * count * dimensions), dimensions);
  }
  Matrix poisoned(Queue& queue, int count, int dimensions) {
    return matrix(queue, Floats(std::size_t{1} * count * dimensions, NAN), dimensions);
  }
  static Floats values_of(Queue& queue, const Matrix& rows) {
    return get<float>(queue, rows.values, floats_of(rows));
  }

  /// `work` takes a queue, and returns the matrix of its result.
  template <typename Work>
  double error_of(const Work& work) {
    queue_->set_threads(3);
    queue_->set_precision(precision_);
    return relative_error(values_of(*queue_, work(*queue_)), values_of(*reference_, work(*reference_)));
  }
};

TEST_P(SubspaceConformance, Sample) {
  EXPECT_LT(error_of([&](Queue& queue) {
              constexpr Size kPicture = {61, 45};
              constexpr Size kFace = {19, 23};
              const compute::DeviceImage picture = {put(queue, Random(1).bytes(compute::bytes_of(kPicture))),
                                                    kPicture};
              const std::vector<compute::WarpJob> jobs = {{picture, {1, 0, 0, 0, 1, 0}},
                                                          {picture, {0.6F, -0.3F, -4, 0.3F, 0.6F, 35}},
                                                          {picture, {3.2F, 0, 1, 0, 1.9F, 1}},
                                                          {picture, {0.3F, 0, -1, 0, 0.4F, 39}},
                                                          {picture, {1.4F, 0, 40, 0, 1.3F, -3}}};
              const Matrix faces = poisoned(queue, 5, kFace.width * kFace.height);
              queue.subspace().sample(jobs, kFace, faces.values);
              return faces;
            }),
            1e-5);
}

TEST_P(SubspaceConformance, RowsOfAnyLength) {
  using Operation = std::function<Matrix(Queue&, const Matrix&)>;
  std::vector<Operation> operations = {
      [](Queue& queue, const Matrix& rows) { return queue.subspace().minmax_normalise(rows), rows; },
      [](Queue& queue, const Matrix& rows) { return queue.subspace().normalise(rows), rows; },
      [&](Queue& queue, const Matrix& rows) {
        return queue.subspace().subtract(rows, random_matrix(queue, 1, rows.dimensions).values), rows;
      },
      [&](Queue& queue, const Matrix& rows) {
        const Matrix mean = poisoned(queue, 1, rows.dimensions);
        return queue.subspace().average(rows, mean.values), mean;
      }};
  if (!device_->why_no_training().empty()) operations.pop_back();
  for (const int dimensions : {1, 7, 64, 257, 4099}) {
    Floats values = Random(dimensions).floats(std::size_t{19} * dimensions, 100);
    std::fill_n(values.begin(), dimensions, 0.F);
    std::fill_n(values.begin() + dimensions, dimensions, 3.F);
    for (const Operation& operation : operations) {
      EXPECT_LT(error_of([&](Queue& queue) { return operation(queue, matrix(queue, values, dimensions)); }),
                1e-5)
          << "operation " << &operation - operations.data() << " on " << dimensions;
    }
  }
}

TEST_P(SubspaceConformance, GaborFeaturesMatchDirectConvolution) {
  Floats faces = Random(2).floats(std::size_t{3} * gabor::kPixels, 128);
  for (int i = 0; i < gabor::kPixels; ++i)  // A ramp, whose edges reach every filter.
    faces[i] = static_cast<float>(i % gabor::kFace.width + i / gabor::kFace.width * 2);  // NOLINT
  const auto magnitudes_on = [&](Queue& queue) {
    const Matrix features = poisoned(queue, 3, gabor::kFeatures);
    queue.subspace().gabor_features(matrix(queue, faces, gabor::kPixels), features.values);
    Floats values = values_of(queue, features);
    for (float& value : values) value *= value;
    return values;
  };
  EXPECT_LT(relative_error(magnitudes_on(*queue_), magnitudes_on(*reference_)), 1e-4);
}

TEST_P(SubspaceConformance, AFlatFaceHasNoGaborFeaturesInAnyPlaceOfABatch) {
  constexpr int kFaces = 259;
  Floats faces = Random(3).floats(std::size_t{kFaces} * gabor::kPixels, 128);
  std::fill_n(faces.end() - gabor::kPixels, gabor::kPixels, 77.7F);
  std::copy_n(faces.begin(), gabor::kPixels, faces.end() - std::ptrdiff_t{2} * gabor::kPixels);
  const Matrix features = poisoned(*queue_, kFaces, gabor::kFeatures);
  queue_->subspace().gabor_features(matrix(*queue_, faces, gabor::kPixels), features.values);
  const auto face = [&](int index) { return values_of(*queue_, rows_of(features, index, index + 1)); };
  EXPECT_EQ(face(kFaces - 1), Floats(gabor::kFeatures));
  EXPECT_EQ(face(kFaces - 2), face(0));
}

TEST_P(SubspaceConformance, ProjectIsRightAndTheSameInAnyBatch) {
  Random random(4);
  for (int trial = 0; trial < 8; ++trial) {
    const int parts = random.between(1, 3);
    const int depth = random.one_of({1, 9, 300, 1301});
    const int vectors = parts * random.between(1, 60);
    const int count = random.between(1, 19);
    const auto project_from = [&](int first) {
      return [&, first](Queue& queue) {
        const Matrix weights = poisoned(queue, count - first, vectors);
        queue.subspace().project(rows_of(random_matrix(queue, count, parts * depth), first, count),
                                 random_matrix(queue, vectors, depth), 0.3F, weights.values);
        return weights;
      };
    };
    EXPECT_LT(error_of(project_from(0)), 1e-5) << trial;
    EXPECT_EQ(values_of(*queue_, rows_of(project_from(0)(*queue_), count - 1, count)),
              values_of(*queue_, project_from(count - 1)(*queue_)));
  }
}

TEST_P(SubspaceConformance, SearchByDistance) {
  for (const compute::Metric metric : {compute::Metric::kL1, compute::Metric::kL2}) {
    for (const int dimensions : {3, 40, 149}) {
      const auto search_on = [&](Queue& queue) {
        return queue.subspace().search(random_matrix(queue, 300, dimensions),
                                       random_matrix(queue, 7, dimensions), 5, metric);
      };
      const std::vector found = search_on(*queue_);
      const std::vector truth = search_on(*reference_);
      ASSERT_EQ(found.size(), truth.size());
      for (std::size_t i = 0; i < truth.size(); ++i) {
        EXPECT_EQ(found[i].row, truth[i].row);
        EXPECT_NEAR(found[i].similarity, truth[i].similarity, 1e-6 * dimensions);
      }
    }
  }
}

TEST_P(SubspaceConformance, Products) {
  MIEN_SKIP_IF_LACKING(why_no_training);
  // Only a GPU changes its method for the last size, which is slow in the reference.
  std::vector<std::array<int, 3>> sizes = {{1, 1, 1}, {5, 53, 17}, {101, 50, 1301}};
  if (GetParam() == "cuda_half") sizes.push_back({333, 301, 1203});
  for (const std::array<int, 3>& size : sizes) {
    const int left = size[0];
    const int depth = size[2];
    const double tolerance = left > 300 ? 1e-3 : 1e-5;
    for (const int right : {left, size[1]}) {
      const auto gemm_nt = [&](Queue& queue) {
        const Matrix rows = random_matrix(queue, left, depth);
        const Matrix products = poisoned(queue, left, right);
        queue.subspace().gemm_nt(rows, right == left ? rows : random_matrix(queue, right, depth),
                                 products.values);
        return products;
      };
      const auto combine = [&](Queue& queue) {
        const Matrix sums = poisoned(queue, left, depth);
        queue.subspace().gemm(random_matrix(queue, left, right), random_matrix(queue, right, depth),
                              sums.values);
        return sums;
      };
      EXPECT_LT(error_of(gemm_nt), tolerance) << left << " by " << right;
      EXPECT_LT(error_of(combine), tolerance) << left << " by " << right;
    }
  }
}

/// The symmetric matrix with these eigenvalues, whose eigenvectors are the cosine transform's.
Floats matrix_with(const std::vector<double>& eigenvalues) {
  const std::size_t n = eigenvalues.size();
  const auto size = static_cast<double>(n);
  std::vector<double> sums(n * n);
  std::vector<double> vector(n);
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = 0; i < n; ++i) {
      const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) * (static_cast<double>(k) + 0.5);
      vector[i] = std::sqrt(2 / size) * std::cos(angle / size);
    }
    for (std::size_t i = 0; i < n * n; ++i) sums[i] += eigenvalues[k] * vector[i / n] * vector[i % n];
  }
  return {sums.begin(), sums.end()};
}

TEST_P(SubspaceConformance, DecomposeAnySpectrum) {
  MIEN_SKIP_IF_LACKING(why_no_training);
  using Spectrum = std::pair<std::string, double (*)(double)>;
  const std::vector<Spectrum> spectra = {{"as of faces", [](double i) { return 2e4 / std::pow(i + 1, 1.2); }},
                                         {"flat", [](double i) { return 10 - i / 200; }},
                                         {"steep", [](double i) { return std::pow(0.3, i); }},
                                         {"of rank 3", [](double i) { return std::max(3 - i, 0.); }},
                                         {"negative", [](double i) { return -std::pow(1.05, i); }},
                                         {"repeated", [](double i) { return 1 / std::floor(i / 4 + 1); }},
                                         {"zero", [](double /*i*/) { return 0.; }}};
  for (const auto& [name, eigenvalue] : spectra) {
    for (const auto& [n, k] : {std::pair{1, 1}, {9, 9}, {40, 13}, {101, 6}}) {
      SCOPED_TRACE(name + ", " + std::to_string(n));
      std::vector<double> truth(n);
      for (int i = 0; i < n; ++i) truth[i] = eigenvalue(i);
      const Floats symmetric = matrix_with(truth);
      const Matrix on_device[] = {poisoned(*queue_, 1, k), poisoned(*queue_, k, n)};
      queue_->subspace().eigh(matrix(*queue_, symmetric, n), k, on_device[0].values, on_device[1].values);
      const Floats values = values_of(*queue_, on_device[0]);
      const Floats vectors = values_of(*queue_, on_device[1]);
      const auto dot = [n = n](const Floats& a, std::size_t i, const Floats& b, std::size_t j) {
        return similarity(compute::Metric::kDot, &a[i * n], &b[j * n], n);
      };
      const double rounding = 1e-5 * std::max(std::abs(truth.front()), std::abs(truth.back()));
      for (int i = 0; i < k; ++i) {
        ASSERT_NEAR(values[i], truth[i], rounding);
        for (int j = 0; j <= i; ++j) ASSERT_NEAR(dot(vectors, i, vectors, j), i == j ? 1 : 0, 2e-4);
        for (int row = 0; row < n; ++row)
          ASSERT_NEAR(dot(symmetric, row, vectors, i), values[i] * vectors[i * n + row], 10 * rounding);
      }
    }
  }
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Each, SubspaceConformance, testing::ValuesIn(conformance_targets()),
                         [](const auto& target) { return target.param; });

}  // namespace mien::test
