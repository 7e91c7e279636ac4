// These test the structure of programs. tests/accuracy checks their values against ONNX Runtime.

#include <algorithm>

#include "base/file.h"
#include "graph/lower.h"
#include "graph/memory_plan.h"
#include "support/files.h"
#include "support/model_builder.h"

namespace mien::graph {
namespace {

using test::FailsWith;

std::vector<std::uint8_t> shared_model(const char* name) {
  return read_file(test::shared_folder() / "models" / name, 1 << 30);
}

template <typename Kind>
std::ptrdiff_t count_steps(const Program& program) {
  return std::ranges::count_if(program.steps,
                               [](const Step& step) { return std::holds_alternative<Kind>(step); });
}

/// The offsets of a view's elements, in row-major order.
std::vector<int> places_of(const View& view) {
  const LoopNest nest = make_loop_nest(View::row_major(0, view.shape), view, view);
  std::vector<int> places(nest.count);
  for (int index = 0; index < nest.count; ++index)
    places[offsets_at(nest, index).out] = offsets_at(nest, index).a;
  return places;
}

TEST(View, AReshapedViewVisitsTheSamePlaces) {
  int possible = 0;
  for (int seed = 0; seed < 500; ++seed) {
    test::Random random(seed);
    Shape axes = {0, 1, 2};
    std::swap(axes[random.between(0, 2)], axes[random.between(0, 2)]);
    const View view = View::row_major(0, {random.between(1, 4), random.between(1, 6), 6})
                          .sliced(2, 0, random.one_of({1, 3}), random.one_of({1, 2}))
                          .permuted(axes);
    Shape shape = {element_count(view.shape)};
    for (const int factor : {random.between(1, 3), random.between(1, 4)}) {
      if (shape[0] % factor != 0) continue;
      shape[0] /= factor;
      shape.push_back(factor);
    }
    const std::optional<View> reshaped = view.reshaped(shape);
    if (!reshaped) continue;
    ++possible;
    ASSERT_EQ(places_of(*reshaped), places_of(view)) << "seed " << seed;
  }
  EXPECT_GT(possible, 100);
}

TEST(Lowering, FusesEveryActivationAndResidualOfTheDefaultNetworks) {
  MIEN_NEEDS_SHARED_FOLDER();
  const Program embedder = lower_for_pixels(read_onnx(shared_model("MobileFaceNet.onnx")), 112, 112, {});
  EXPECT_EQ(count_steps<Conv>(embedder), 51);
  EXPECT_EQ(count_steps<Elementwise>(embedder), 1);
  EXPECT_EQ(multiply_adds(embedder) / 1'000'000, 233);

  const Program detector = lower_for_pixels(read_onnx(shared_model("yunet_n_dynamic.onnx")), 640, 640, {});
  EXPECT_EQ(count_steps<Conv>(detector),
            59 - 3 * 3 * 2);  // At each stride, four heads of two layers become one.
  EXPECT_EQ(count_steps<Elementwise>(detector), 12);
  EXPECT_EQ(detector.outputs[9].shape, (Shape{1, 6400, 10}));
}

TEST(Lowering, LeavesOnlyConvolutionsOfAnArcFaceBlock) {
  test::Random random(0);
  test::ModelBuilder net(random, 3);
  const auto norm = [&](const std::string& x) {
    const std::string ones = net.constant({24}, std::vector(24, 1.F));
    return net.node("BatchNormalization", {x, net.weights({24}, 1), net.weights({24}, 1), ones, ones});
  };
  const auto prelu = [&](const std::string& x) { return net.node("PRelu", {x, net.weights({24, 1, 1}, 1)}); };
  const std::string stem = prelu(net.conv("input", {.outputs = 24, .kernel = 3}));
  const std::string inner = prelu(net.conv(norm(stem), {.outputs = 24, .kernel = 3}));
  const std::string branch = net.conv(inner, {.outputs = 24, .kernel = 3, .stride = 2});
  const std::string shortcut = prelu(net.conv(norm(stem), {.outputs = 24, .stride = 2}));
  const std::string flat = net.node("Flatten", {norm(net.node("Add", {branch, shortcut}))});
  const Model model = net.finish({norm(net.node("Gemm", {flat, net.weights({384, 24}, 384)}))});

  const Program program = lower_for_pixels(model, 8, 8, {});
  EXPECT_EQ(count_steps<Conv>(program), 6);  // Only the normalisation before padding needs its own.
  EXPECT_EQ(program.steps.size(), 7);
}

TEST(MemoryPlan, ReusesRoomButNeverThatOfALiveTensor) {
  MIEN_NEEDS_SHARED_FOLDER();
  const Program program = lower_for_pixels(read_onnx(shared_model("yunet_n_dynamic.onnx")), 320, 256, {});
  const MemoryPlan plan = plan_memory(program, find_chains(program, [](Chain) { return false; }));
  std::vector<int> owners(plan.size / MemoryPlan::kAlignment, -1);
  const auto room_of = [&](int tensor) {
    return std::span(owners).subspan(plan.offsets[tensor] / MemoryPlan::kAlignment,
                                     divide_up(program.tensors[tensor].elements, MemoryPlan::kAlignment));
  };
  std::int64_t total = 0;
  for (const Step& step : program.steps) {
    if (const int output = output_of(step); plan.offsets[output] >= 0) {
      std::ranges::fill(room_of(output), output);
      total += program.tensors[output].elements;
    }
    for (const int input : inputs_of(step)) {
      if (plan.offsets[input] < 0) continue;
      ASSERT_EQ(std::ranges::count(room_of(input), input), std::ssize(room_of(input)));
    }
  }
  EXPECT_LT(plan.size, total / 4);
}

TEST(Lowering, NamesTheLayerAndTheCause) {
  test::Random random(0);
  test::ModelBuilder net(random, 3);
  Model model = net.finish({net.conv("input", {.outputs = 4, .kernel = 5, .pad = 0})});
  EXPECT_THAT([&] { lower_for_tensor(model, {1, 2, 9, 9}); }, FailsWith("Conv 'Conv0': weights of 4x3x5x5"));
  EXPECT_THAT([&] { lower_for_tensor(model, {1, 3, 4, 9}); }, FailsWith("the input is too small"));
  EXPECT_THAT([&] { lower_for_tensor(model, {1, 3, 40'000, 40'000}); }, FailsWith("too large"));
  model.input_shape = {2, 3, Model::kAnyLength, Model::kAnyLength};
  EXPECT_THAT([&] { lower_for_tensor(model, {3, 9, 9}); }, FailsWith("declares 2x3xNxN"));
  EXPECT_THAT([&] { lower_for_tensor(model, {3, 3, 9, 9}); }, FailsWith("a multiple of 2"));
  EXPECT_EQ(lower_for_tensor(model, {6, 3, 9, 9}).samples, 3);
}

TEST(OnnxReader, ADamagedFileIsReadOrRefusedButNeverCrashes) {
  MIEN_NEEDS_SHARED_FOLDER();
  const std::vector<std::uint8_t> whole = shared_model("yunet_n_dynamic.onnx");
  constexpr int kNodeBytes = 16'000;  // The nodes come first, and the weights after them.
  int refused = 0;
  for (int seed = 0; seed < 150; ++seed) {
    test::Random random(seed);
    std::vector<std::uint8_t> bytes = whole;
    bytes[random.between(0, kNodeBytes)] = random.between(0, 255);
    if (seed % 10 == 0) bytes.resize(random.between(0, static_cast<int>(bytes.size())));
    try {
      lower_for_pixels(read_onnx(bytes), 64, 64, {});
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 30);
}

}  // namespace
}  // namespace mien::graph
