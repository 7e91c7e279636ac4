#include "conformance/networks.h"

#include <cmath>

#include "backends/reference/reference.h"
#include "base/file.h"
#include "compute/precision.h"
#include "conformance/conformance.h"
#include "graph/lower.h"
#include "media/image/decode.h"
#include "support/files.h"
#include "support/model_builder.h"

namespace mien::test {

void expect_conforming(const Target& target, const graph::Program& program, int samples,
                       std::span<const std::byte> input) {
  const auto& [device, queue, precision] = target;
  // The 16-bit integers of the CPU round less than half precision does.
  const double tolerance = precision == Precision::kFloat32 ? 2e-5 : queue.reads_host_memory() ? 2e-3 : 1e-2;
  const auto oracle = reference::open_device();
  const std::vector<float> truth =
      run_from_host(*oracle->make_queue(), *oracle->compile(program, precision), samples, input);
  const auto executable = device.compile(program, precision);
  compute::Scratch input_room;
  compute::Scratch output_room;
  const compute::Address on_device = input_room.mirror(queue, input);
  const compute::Address outputs = output_room.reserve(queue, truth.size() * sizeof(float));

  std::vector<float> first;
  for (const int threads : {1, 2, 5}) {
    std::vector<float> values(truth.size(), NAN);
    queue.upload(std::as_bytes(std::span(values)), outputs);
    queue.set_threads(threads);
    queue.run(*executable, samples, on_device, outputs);
    queue.download(outputs, std::as_writable_bytes(std::span(values)));
    if (first.empty()) first = values;
    EXPECT_TRUE(values == first) << "with " << threads << " threads";
  }
  for (std::size_t output = 0; output < program.outputs.size(); ++output) {
    const std::size_t start = executable->output_offset(output, samples);
    const std::size_t size = executable->output_offset(output + 1, samples) - start;
    EXPECT_LT(compute::relative_error({&first[start], size}, {&truth[start], size}), tolerance)
        << "output " << program.outputs[output].name;
  }
}

void expect_same_bits_in_any_batch(const Target& target, const graph::Model& model, int samples,
                                   Random& random) {
  const auto& [device, queue, precision] = target;
  const auto executable =
      device.compile(lower_for_pixels(model, 28, 20, {false, {0.01F, 0.01F, 0.01F}}), precision);
  const std::size_t bytes = executable->program().input_bytes();
  const std::vector<std::uint8_t> pixels = random.bytes(samples * bytes);
  queue.set_threads(3);
  const std::vector<float> all = run_from_host(queue, *executable, samples, std::as_bytes(std::span(pixels)));
  const std::vector<float> last =
      run_from_host(queue, *executable, 1, std::as_bytes(std::span(pixels)).last(bytes));
  EXPECT_TRUE(std::ranges::equal(last, std::span(all).last(last.size())));
}

namespace {

using Name = ModelBuilder::Name;
using Recipe = std::vector<Name> (*)(ModelBuilder&, Random&);

struct Trial {
  int seeds = 12;
  int longest_side = 24;
  std::vector<int> channels = {1, 3, 5, 16, 24};
};

/// Tries a recipe at random sizes. Three channels come as pixels half of the time.
void try_recipe(const Target& target, const Trial& trial, Recipe recipe) {
  for (int seed = 0; seed < trial.seeds; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    const int channels = random.one_of(trial.channels);
    const int samples = random.between(1, 3);
    const int height = random.between(7, trial.longest_side);
    const int width = random.between(7, trial.longest_side);
    ModelBuilder builder(random, channels);
    const graph::Model model = builder.finish(recipe(builder, random));
    const std::size_t count = graph::element_count({samples, channels, height, width});
    if (channels == 3 && random.chance(0.5F)) {
      const graph::PixelFormat format = {random.chance(0.5F), {0.01F, 0.02F, 0.015F}, {-1, -2, -1.5F}};
      const std::vector<std::uint8_t> pixels = random.bytes(count);
      expect_conforming(target, lower_for_pixels(model, width, height, format), samples,
                        std::as_bytes(std::span(pixels)));
    } else {
      const std::vector<float> values = random.floats(count);
      const graph::Batch batch = lower_for_tensor(model, {samples, channels, height, width});
      expect_conforming(target, batch.program, batch.samples, std::as_bytes(std::span(values)));
    }
  }
}

Name random_window(ModelBuilder& net, Random& random, const Name& input, int outputs) {
  const int kernel = random.one_of({1, 2, 3, 3, 5});
  return net.conv(input, {outputs, kernel, random.one_of({1, 1, 2, 3}), random.one_of({1, 1, 2}),
                          kernel <= 3 && input == "input" && random.chance(0.3F) ? 0 : -1});
}

std::vector<Name> dense_convolutions(ModelBuilder& net, Random& random) {
  const Name first =
      net.random_activation(random_window(net, random, "input", random.one_of({10, 16, 40, 70})));
  const Name second =
      net.random_activation(random_window(net, random, first, random.one_of({3, 32, 48, 80})));
  const Name added = net.node("Add", {net.conv(second, {net.channels(second), 3}), second});
  return {net.random_activation(added)};
}

std::vector<Name> depthwise_convolutions(ModelBuilder& net, Random& random) {
  const Name wide = net.conv("input", {random.one_of({6, 16, 40})});
  const Name first = net.random_activation(random_window(net, random, wide, 0));
  return {net.random_activation(net.node("Add", {first, net.conv(first, {0, random.one_of({3, 7})})}))};
}

/// Every arrangement of stem, expansion, depthwise convolution, projection, residual and pool.
std::vector<Name> separable_blocks(ModelBuilder& net, Random& random) {
  const std::vector<int> widths = {8, 16, 32, 48, 64, 128};
  Name value = net.random_activation(net.conv("input", {random.one_of(widths), 3, random.one_of({1, 2})}));
  for (int block = 0; block < 2; ++block) {
    const Name input = value;
    const int stride = random.one_of({1, 1, 2});
    if (random.chance(0.7F)) value = net.random_activation(net.conv(value, {random.one_of(widths)}));
    value = net.random_activation(net.conv(value, {0, 3, stride}));
    const int ending = random.between(0, 3);
    if (ending == 0) value = net.max_pool_2x2(value);
    if (ending == 1) value = net.random_activation(net.conv(value, {random.one_of(widths)}));
    if (ending == 2 && stride == 1) value = net.node("Add", {input, net.conv(value, {net.channels(input)})});
  }
  return {value};
}

std::vector<Name> pools(ModelBuilder& net, Random& random) {
  const Name input = random.chance(0.5F) ? "input" : net.conv("input", {20, 3});
  std::vector<Name> outputs = {net.node("GlobalAveragePool", {input}), net.node("GlobalMaxPool", {input})};
  for (const char* op : {"MaxPool", "AveragePool"}) {
    const int stride = random.between(1, 3);
    outputs.push_back(
        net.node(op, {input},
                 {{"kernel_shape", {random.between(2, 4), random.between(2, 4)}},
                  {"strides", {stride, stride}},
                  {"pads", {random.between(0, 1), random.between(0, 1), random.between(0, 1), 0}},
                  {"ceil_mode", {random.between(0, 1)}},
                  {"count_include_pad", {random.between(0, 1)}}}));
  }
  return outputs;
}

std::vector<Name> resizes(ModelBuilder& net, Random& random) {
  const Name input = net.conv("input", {20});
  const auto resize = [&](float scale, const char* mode) {
    Name resized = net.node("Resize", {input, "", net.constant({4}, {1, 1, scale, scale})});
    net.set_text("mode", mode);
    return resized;
  };
  const Name doubled = resize(2, "linear");
  return {resize(random.uniform(0.3F, 3), "linear"), net.node("Add", {doubled, resize(2, "nearest")})};
}

/// Heads that merge, gates that broadcast, copies between layouts, reductions and a matrix product.
std::vector<Name> other_steps(ModelBuilder& net, Random& random) {
  const Name maps = net.conv("input", {12, 3});
  std::vector<Name> outputs;
  for (const int channels : {1, 4, 10}) {
    const Name head =
        net.node("Transpose", {net.conv(net.conv(maps, {channels}), {0, 3})}, {{"perm", {0, 2, 3, 1}}});
    outputs.push_back(net.node("Sigmoid", {net.node("Reshape", {head, net.integers({0, -1, channels})})}));
  }
  const Name means = net.node("GlobalAveragePool", {maps});
  const Name gated = net.node("Mul", {net.node("HardSwish", {maps}), net.node("Tanh", {means})});
  const Name joined = net.node("Concat", {gated, "input"}, {{"axis", {1}}});
  outputs.push_back(net.node("Softmax", {joined}, {{"axis", {random.between(1, 3)}}}));
  outputs.push_back(net.node("Pad", {joined, net.integers({0, 0, 1, 2, 0, 1, 0, 1})}));
  outputs.push_back(net.node("ReduceL2", {gated}, {{"axes", {2, 3}}}));
  outputs.push_back(
      net.node("Gemm", {net.node("Flatten", {means}), net.weights({12, 37}, 12), net.weights({37}, 4)}));
  return outputs;
}

TEST_P(NetworkConformance, DenseConvolutions) {
  try_recipe(target(), {.seeds = 16, .longest_side = 18}, dense_convolutions);
}

TEST_P(NetworkConformance, DepthwiseConvolutions) { try_recipe(target(), {}, depthwise_convolutions); }

TEST_P(NetworkConformance, SeparableBlocks) {
  try_recipe(target(), {.seeds = 32, .channels = {3, 3, 8}}, separable_blocks);
}

TEST_P(NetworkConformance, SeparableBlocksOnLargeMaps) {
  try_recipe(target(), {.seeds = 3, .longest_side = 150, .channels = {3}}, separable_blocks);
}

TEST_P(NetworkConformance, Pools) { try_recipe(target(), {}, pools); }

TEST_P(NetworkConformance, Resizes) { try_recipe(target(), {.seeds = 6}, resizes); }

TEST_P(NetworkConformance, OtherSteps) { try_recipe(target(), {.seeds = 6}, other_steps); }

TEST_P(NetworkConformance, DefaultNetworks) {
  MIEN_NEEDS_SHARED_FOLDER();
  const Image photo = media::decode(
      read_file(shared_folder() / "data/lfw/images/Abel_Pacheco/Abel_Pacheco_0001.jpg", 1 << 20));
  const auto check = [&](const char* file, Size size, const graph::PixelFormat& format) {
    SCOPED_TRACE(file);
    const graph::Model model = graph::read_model(read_file(shared_folder() / "models" / file, 1 << 30));
    const auto middle =
        compute::CropJob{{compute::host_address(photo.row(0)), {photo.width(), photo.height()}},
                         (photo.width() - size.width) / 2,
                         (photo.height() - size.height) / 2};
    std::vector<std::uint8_t> pixels(compute::bytes_of(size));
    reference_->crop({&middle, 1}, size, {pixels.data()});
    expect_conforming(target(), lower_for_pixels(model, size.width, size.height, format), 1,
                      std::as_bytes(std::span(pixels)));
  };
  check("yunet_n_dynamic.onnx", {224, 192}, {.bgr = true});
  check("MobileFaceNet.onnx", {112, 112}, {false, {0.017F, 0.017F, 0.017F}, {-2, -2, -2}});
  check("face_landmark.tflite", {192, 192}, {false, {1 / 255.F, 1 / 255.F, 1 / 255.F}});
}

/// Large batches take other tilings on a GPU, and other routes through the threads on a CPU.
TEST_P(NetworkConformance, ASampleGivesTheSameBitsInAnyBatch) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    ModelBuilder net(random, 3);
    expect_same_bits_in_any_batch(target(), net.finish(separable_blocks(net, random)),
                                  queue_->reads_host_memory() ? 4 : 150, random);
  }
}

TEST_P(NetworkConformance, AutoPrecisionFallsBackWhenHalfOverflows) {
  Random random(0);
  ModelBuilder net(random, 8);
  const Name huge = net.node("Mul", {net.conv("input", {16}), net.constant({}, {1e6F})});
  const graph::Program program = lower_for_tensor(net.finish({net.conv(huge, {4})}), {1, 8, 5, 5}).program;
  const std::vector<float> input = random.floats(200);
  const Precision settled =
      validate_precision(*device_, *queue_, program, Precision::kAuto, std::as_bytes(std::span(input)))
          .precision;
  EXPECT_EQ(settled, queue_->reads_host_memory() ? Precision::kAuto : Precision::kFloat32);
}

}  // namespace
}  // namespace mien::test
