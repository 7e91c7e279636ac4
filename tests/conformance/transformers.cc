// The steps of transformers, in the layouts that lowering gives them.

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/precision.h"
#include "conformance/networks.h"
#include "graph/lower.h"
#include "support/transformer_layers.h"

namespace mien::test {
namespace {

using Name = ModelBuilder::Name;

/// Also checks that the network has `steps` of the kind under test.
template <typename Kind>
void expect_steps_conform(const Target& target, Random& random, const graph::Model& model,
                          graph::Shape sample, int steps) {
  sample.insert(sample.begin(), random.between(1, 3));
  const graph::Batch batch = lower_for_tensor(model, sample);
  EXPECT_EQ(count_steps<Kind>(batch.program), steps);
  const std::vector<float> values = random.floats(graph::element_count(sample));
  expect_conforming(target, batch.program, batch.samples, std::as_bytes(std::span(values)));
}

template <typename Trial>
void for_seeds(int count, const Trial& trial) {
  for (int seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    TransformerLayers net(random, 3);
    trial(net, random, seed);
  }
}

/// Hides about half of the keys from each query, and all of them from the last.
Name random_mask(TransformerLayers& net, Random& random, int tokens) {
  std::vector<float> mask(graph::element_count({tokens, tokens}));
  for (float& value : mask) value = random.chance(0.5F) ? -INFINITY : 0;
  std::fill(mask.end() - tokens, mask.end(), -INFINITY);
  return net.constant({tokens, tokens}, mask);
}

TEST_P(NetworkConformance, SelfAttention) {
  for_seeds(8, [&](TransformerLayers& net, Random& random, int seed) {
    const AttentionSizes sizes = std::to_array<AttentionSizes>(
        {{1, 64}, {3, 32}, {3, 5, false}, {2, 24}, {1, 80}, {1, 128}, {2, 64, false}, {2, 32}})[seed];
    const int tokens = std::array{133, 1, 70, 17, 33, 20, 40, 65}[seed];
    std::optional<Name> bias;
    if (seed % 4 == 2) bias = net.weights({sizes.heads, tokens, tokens}, 1);
    if (seed % 4 == 3) bias = random_mask(net, random, tokens);
    expect_steps_conform<graph::Attention>(
        target(), random, net.finish({net.self_attention("input", sizes, bias)}), {tokens, sizes.width()}, 1);
  });
}

TEST_P(NetworkConformance, AttentionWithinWindows) {
  for_seeds(3, [&](TransformerLayers& net, Random& random, int seed) {
    const AttentionSizes sizes = {2, 32 >> seed};
    const Name windows = net.reshape("input", {-1, 49, sizes.width()});
    const Name mixed = net.self_attention(windows, sizes, net.weights({sizes.heads, 49, 49}, 1));
    expect_steps_conform<graph::Attention>(target(), random, net.finish({mixed}),
                                           {std::int64_t{3} * 49, sizes.width()}, 1);
  });
}

/// Constant queries, keys that run backward through the input, narrower values, and a computed bias.
TEST_P(NetworkConformance, AttentionOverAnyOperands) {
  for_seeds(4, [&](TransformerLayers& net, Random& random, int /*seed*/) {
    const int keys = random.between(1, 90);
    const int depth = random.one_of({7, 16, 64});
    const Name queries = net.weights({1, 2, random.between(1, 30), depth}, 1);
    const Name bias = net.transpose(net.node("Tanh", {net.slice("input", 3, 0, 1)}), {0, 1, 3, 2});
    const Name mixed = net.attend(queries, net.slice("input", 2, -1, -1000, -1),
                                  net.linear("input", depth, 11), depth, bias);
    expect_steps_conform<graph::Attention>(target(), random, net.finish({mixed}), {2, keys, depth}, 1);
  });
}

TEST_P(NetworkConformance, CrossCovarianceAttention) {
  for_seeds(4, [&](TransformerLayers& net, Random& random, int seed) {
    const int depth = std::array{16, 25, 48, 6}[seed];
    const int width = 4 * depth;
    const Name all =
        net.transpose(net.reshape(net.linear("input", width, 3 * width), {0, 0, 12, depth}), {0, 2, 3, 1});
    const Name queries = net.node("LpNormalization", {net.slice(all, 1, 0, 4)});
    const Name keys = net.node("LpNormalization", {net.slice(all, 1, 4, 8)});
    const Name scores = net.node("MatMul", {queries, net.transpose(keys, {0, 1, 3, 2})});
    const Name shares =
        net.node("Softmax", {net.node("Mul", {scores, net.constant({4, 1, 1}, {1, 2, 4, 8})})});
    const Name mixed = net.transpose(net.node("MatMul", {shares, net.slice(all, 1, 8, 12)}), {0, 3, 1, 2});
    const Name output = net.linear(net.reshape(mixed, {0, 0, width}), width, width);
    expect_steps_conform<graph::Attention>(target(), random, net.finish({output}),
                                           {std::array{196, 49, 9, 300}[seed], width}, 1);
  });
}

TEST_P(NetworkConformance, ProductsOfComputedTensors) {
  for_seeds(6, [&](TransformerLayers& net, Random& random, int /*seed*/) {
    const int rows = random.between(2, 60);
    const int depth = random.one_of({1, 9, 32, 100});
    const int columns = random.one_of({1, 5, 16, 70});
    const Name projected = net.linear("input", depth, depth);
    const Name turned = net.transpose(projected, {0, 1, 3, 2});
    const Name mixed = net.node("MatMul", {turned, net.linear("input", depth, columns)});
    const std::vector<Name> outputs = {
        net.node("MatMul", {"input", turned}),
        net.linear(net.reshape(net.transpose(mixed, {0, 2, 1, 3}), {0, 0, -1}), 3 * columns, 4),
        net.node("MatMul", {net.weights({columns, rows}, rows), net.slice(projected, 3, -1, -1000, -2)}),
        net.node("MatMul", {net.slice(projected, 1, 1, 2), net.weights({3, depth, columns}, depth)})};
    expect_steps_conform<graph::Product>(target(), random, net.finish(outputs), {3, rows, depth}, 4);
  });
}

TEST_P(NetworkConformance, LayerNormalization) {
  for_seeds(7, [&](TransformerLayers& net, Random& random, int seed) {
    const int channels = std::array{9, 16, 24, 100, 384, 1100, 4100}[seed];
    const Name tokens = net.linear("input", 8, channels + 3);
    // The three channels that the slice drops stay in the padding, where they must not count.
    const Name sliced = net.layer_norm(net.slice(tokens, 3, 0, channels), channels);
    const Name shifted =
        net.layer_norm(net.node("Add", {net.linear("input", 8, channels), net.scalar(3)}), channels);
    expect_steps_conform<graph::LayerNorm>(target(), random,
                                           net.finish({sliced, net.linear(shifted, channels, 5)}),
                                           {random.between(1, 5), random.between(1, 9), 8}, 2);
  });
}

TEST_P(NetworkConformance, Gelu) {
  for_seeds(6, [&](TransformerLayers& net, Random& random, int seed) {
    const char* form = seed % 2 == 0 ? "none" : "tanh";
    const int width = random.one_of({5, 32, 64});
    const int hidden = std::array{10, 96, 256}[seed % 3];
    const Name wide = net.node("Mul", {net.linear("input", width, hidden), net.scalar(seed < 4 ? 2 : 20)});
    const std::vector<Name> outputs = {net.linear(net.gelu(wide, form), hidden, width),
                                       net.gelu(net.linear("input", width, 20), form),
                                       net.gelu("input", form)};
    expect_steps_conform<graph::Conv>(target(), random, net.finish(outputs), {random.between(1, 150), width},
                                      3);
  });
}

/// Patches of `patch` pixels, a class token, and one block.
graph::Model small_transformer(TransformerLayers& net, int patch, const AttentionSizes& sizes) {
  const Name patches =
      net.conv("input", {.outputs = sizes.width(), .kernel = patch, .stride = patch, .pad = 0});
  const Name tokens = net.transpose(net.reshape(patches, {0, 0, -1}), {0, 2, 1});
  return net.finish({net.block(
      net.node("Concat", {net.weights({1, 1, sizes.width()}, 4), tokens}, {{"axis", {1}}}), sizes)});
}

TEST_P(NetworkConformance, TransformersOnPixels) {
  for_seeds(4, [&](TransformerLayers& net, Random& random, int seed) {
    const graph::Model model =
        small_transformer(net, std::array{4, 9, 14, 16}[seed], {2, seed < 2 ? 12 : 64});
    const graph::Program program = lower_for_pixels(model, random.between(32, 50), random.between(16, 50),
                                                    {seed % 2 == 0, {0.01F, 0.02F, 0.015F}, {-1, -2, -1.5F}});
    const std::vector<std::uint8_t> pixels = random.bytes(2 * program.input_bytes());
    expect_conforming(target(), program, 2, std::as_bytes(std::span(pixels)));
  });
}

TEST_P(NetworkConformance, ATransformersSampleGivesTheSameBitsInAnyBatch) {
  for_seeds(2, [&](TransformerLayers& net, Random& random, int seed) {
    const graph::Model model = small_transformer(net, 4, {2, seed == 0 ? 64 : 12});
    expect_same_bits_in_any_batch(target(), model, device_->cuda_index() ? 150 : 4, random);
  });
}

}  // namespace
}  // namespace mien::test
