#include <cmath>
#include <complex>
#include <numbers>

#include "backends/reference/reference.h"
#include "compute/subspace.h"
#include "conformance/conformance.h"
#include "support/random.h"

namespace mien::test {
namespace {

using compute::Direction;

/// The largest error divided by the truth's root mean square. NaN if any value is NaN.
double spectral_error(const std::vector<float>& values, const std::vector<float>& truth, double gain = 1) {
  double worst = 0;
  double power = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const double error = std::fabs(values[i] * gain - truth[i]);
    if (error > worst || std::isnan(error)) worst = error;
    power += truth[i] * truth[i];
  }
  return worst / std::sqrt(power / static_cast<double>(truth.size()));
}

TEST(ReferenceFourier, FollowsTheDefinition) {
  constexpr Size kSize = {128, 64};
  constexpr int kValues = kSize.width * kSize.height;
  const std::vector<float> input = Random(1).floats(std::size_t{2} * kValues);
  for (const auto& [direction, sign] : {std::pair{Direction::kForward, -1}, {Direction::kInverse, 1}}) {
    std::vector<float> output = input;
    reference::open_device()->make_queue()->subspace().fft2({output.data()}, 1, kSize, direction);
    for (const auto& [u, v] : {std::pair{0, 0}, {1, 0}, {0, 1}, {64, 32}, {37, 22}, {90, 11}, {127, 63}}) {
      std::complex<double> sum;
      for (int y = 0, at = 0; y < kSize.height; ++y) {
        for (int x = 0; x < kSize.width; ++x, at += 2) {
          const double turns = 1. * u * x / kSize.width + 1. * v * y / kSize.height;
          sum += std::complex<double>(input[at], input[at + 1]) *
                 std::polar(1., sign * 2 * std::numbers::pi * turns);
        }
      }
      const int at = 2 * (v * kSize.width + u);
      EXPECT_LT(std::abs(sum - std::complex<double>(output[at], output[at + 1])), 1e-4) << u << ", " << v;
    }
  }
}

TEST_P(Conformance, FourierTransformAndBack) {
  constexpr double kTolerance = 1e-5;
  queue_->set_threads(3);
  queue_->set_precision(precision_);
  // Covers every length, and both fewer and more grids than threads.
  for (const auto& [size, count] :
       {std::pair{Size{64, 64}, 4}, {{128, 512}, 2}, {{256, 64}, 1}, {{2048, 64}, 1}, {{64, 1024}, 1}}) {
    SCOPED_TRACE(testing::Message() << count << " of " << size.width << "x" << size.height);
    const std::vector<float> input =
        Random(size.width).floats(std::size_t{2} * count * size.width * size.height);
    std::vector<float> truth = input;
    reference_->subspace().fft2({truth.data()}, count, size, Direction::kForward);

    const compute::Address values = put(*queue_, input);
    queue_->subspace().fft2(values, count, size, Direction::kForward);
    EXPECT_LT(spectral_error(get<float>(*queue_, values, input.size()), truth), kTolerance);
    queue_->subspace().fft2(values, count, size, Direction::kInverse);
    EXPECT_LT(spectral_error(get<float>(*queue_, values, input.size()), input, 1. / size.width / size.height),
              kTolerance);
  }
}

}  // namespace
}  // namespace mien::test
