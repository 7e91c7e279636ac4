// A batch that fills a GPU is tiled differently from the few samples of the other tests.

#include "backends/reference/reference.h"
#include "compute/precision.h"
#include "conformance/conformance.h"
#include "graph/lower.h"
#include "support/model_builder.h"

namespace mien::test {
namespace {

bool is_software(const compute::Device& device) {
  return device.description().find("software renderer") != std::string::npos;
}

/// Repeats three samples. Each must give the same result as it does alone, and be close to the reference.
void expect_steady(const Target& target, Random& random, const graph::Model& model, Size size) {
  constexpr int kKinds = 3;
  const int samples = (is_software(target.device) ? 2 : 100) * kKinds;
  const graph::Program program =
      lower_for_pixels(model, size.width, size.height, {false, {0.01F, 0.01F, 0.01F}});
  const std::vector<std::uint8_t> kinds = random.bytes(kKinds * program.input_bytes());
  std::vector<std::uint8_t> pixels;
  for (int i = 0; i < samples / kKinds; ++i) pixels.insert(pixels.end(), kinds.begin(), kinds.end());

  const auto oracle = reference::open_device();
  const auto executable = target.device.compile(program, target.precision);
  const auto few = std::as_bytes(std::span(kinds));
  const std::vector<float> alone = run_from_host(target.queue, *executable, kKinds, few);
  EXPECT_LT(
      compute::relative_error(alone, run_from_host(*oracle->make_queue(),
                                                   *oracle->compile(program, target.precision), kKinds, few)),
      target.precision == Precision::kAuto ? 1e-2 : 2e-5);

  compute::Scratch input;
  compute::Scratch output;
  std::vector<float> all(executable->output_floats(samples));
  const compute::Address inputs = input.mirror(target.queue, std::as_bytes(std::span(pixels)));
  const compute::Address outputs = output.reserve(target.queue, all.size() * sizeof(float));
  for (int pass = 0; pass < 3; ++pass) {  // The last is replayed, with its kernels overlapping.
    target.queue.run(*executable, samples, inputs, outputs);
    target.queue.download(outputs, std::as_writable_bytes(std::span(all)));
    std::size_t differing = 0;
    for (std::size_t i = 0; i < all.size(); ++i) differing += all[i] == alone[i % alone.size()] ? 0 : 1;
    EXPECT_EQ(differing, 0U) << "pass " << pass;
  }
}

TEST_P(Conformance, LargeBatchesOfWideLayers) {
  if (queue_->reads_host_memory()) GTEST_SKIP() << "a CPU takes one sample at a time";
  int seed = 0;
  for (const int width : {64, 96, 128, 160, 250, 256, 512}) {
    if (width > 96 && is_software(*device_)) break;  // These would take minutes.
    SCOPED_TRACE(testing::Message() << width << " channels");
    Random random(++seed);
    ModelBuilder net(random, 3);
    auto value = net.random_activation(net.conv("input", {random.one_of({48, 64}), 3}));
    const auto wide = net.random_activation(net.conv(value, {width, 3, random.one_of({1, 2})}));
    value = net.random_activation(net.conv(net.random_activation(net.conv(wide, {2 * width})), {0, 3}));
    value = net.random_activation(net.node("Add", {wide, net.conv(value, {width})}));
    value = net.random_activation(net.conv(value, {0, 3, random.one_of({1, 2})}));
    expect_steady(target(), random, net.finish({value}), {random.between(15, 19), random.between(13, 17)});
  }
}

}  // namespace
}  // namespace mien::test
