// Values that instruction sets treat differently unless told otherwise.

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/precision.h"
#include "conformance/conformance.h"
#include "graph/lower.h"
#include "support/model_builder.h"

namespace mien::test {
namespace {

/// The outputs of a network on a map that holds `value` everywhere.
std::vector<float> run_on_flat_map(const Target& target, const graph::Model& model, int channels,
                                   float value) {
  const graph::Shape shape = {1, channels, 4, 9};
  const std::vector<float> input(graph::element_count(shape), value);
  const auto executable = target.device.compile(lower_for_tensor(model, shape).program, target.precision);
  return run_from_host(target.queue, *executable, 1, std::as_bytes(std::span(input)));
}

/// A damaged model is recognised by its outputs, so no activation may turn NaN into a number.
TEST_P(Conformance, ActivationsLetNanThrough) {
  if (!queue_->reads_host_memory()) GTEST_SKIP() << "only the CPU promises it";
  constexpr int kChannels = 16;
  for (const ConvOptions& layer : {ConvOptions{kChannels}, ConvOptions{0, 3}, ConvOptions{0, 5}}) {
    for (int seed = 0; seed < 16; ++seed) {
      Random random(seed);
      ModelBuilder net(random, kChannels);
      const graph::Model model = net.finish({net.random_activation(net.conv("input", layer))});
      const std::vector<float> values = run_on_flat_map(target(), model, kChannels, NAN);
      EXPECT_TRUE(std::ranges::all_of(values, [](float value) { return std::isnan(value); }))
          << "kernel " << layer.kernel << ", seed " << seed;
    }
  }
}

TEST_P(Conformance, DenormalsAreZeroOnlyWithinAnOperation) {
  if (!queue_->reads_host_memory()) GTEST_SKIP() << "only the CPU promises it";
  constexpr float kGain = 1e30F;
  const volatile float denormal = std::numeric_limits<float>::min() / 2;
  Random random(0);
  ModelBuilder net(random, 1);
  const graph::Model model = net.finish({net.node("Conv", {"input", net.constant({1, 1, 1, 1}, {kGain})})});
  EXPECT_EQ(std::ranges::max(run_on_flat_map(target(), model, 1, denormal)), 0);
  EXPECT_GT(denormal * kGain, 0);
}

}  // namespace
}  // namespace mien::test
