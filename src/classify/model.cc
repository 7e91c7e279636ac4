#include "classify/model.h"

#include "base/model_file.h"

namespace mien::classify {
namespace {

constexpr ModelFormat kFormat = {"mien-classifier", 1, "a classifier made by `mien train attribute`"};
constexpr std::array kInputNames = {"picture", "face", "embedding"};  // In the order of the enum.

std::string weights_name(int layer) { return fmt::format("layer{}.weight", layer); }
std::string biases_name(int layer) { return fmt::format("layer{}.bias", layer); }
std::string label_key(int label) { return fmt::format("label{}", label); }

}  // namespace

std::vector<std::uint8_t> encode_model(const AttributeModel& model) {
  const compute::Layers& layers = model.layers;
  Safetensors file;
  file.metadata = {{"input", kInputNames[static_cast<int>(model.view.input)]},
                   {"width", fmt::to_string(model.view.size.width)},
                   {"height", fmt::to_string(model.view.size.height)},
                   {"plain", model.view.plain ? "1" : "0"},
                   {"detector", model.detector},
                   {"embedder", model.embedder},
                   {"embedder_fingerprint", model.fingerprint},
                   {"layers", fmt::to_string(layers.count)}};
  for (int label = 0; label < layers.outputs(); ++label)
    file.metadata[label_key(label)] = model.labels[label];
  file.tensors["mean"] = {{model.view.inputs()}, model.first.mean};
  file.tensors[weights_name(0)] = {{layers.units[0], model.view.inputs()}, model.first.basis};
  for (int layer = 0; layer < layers.count; ++layer) {
    const float* biases = &model.upper[layers.start(layer)];
    file.tensors[biases_name(layer)] = {{layers.units[layer]}, {biases, biases + layers.units[layer]}};
    if (layer == 0) continue;
    Safetensors::Tensor& weights =
        file.tensors[weights_name(layer)] = {{layers.units[layer], layers.units[layer - 1]}};
    for (int unit = 0; unit < layers.units[layer]; ++unit) {
      std::copy_n(&model.upper[layers.weights_start(layer) + unit * layers.pitch(layer - 1)],
                  layers.units[layer - 1], std::back_inserter(weights.values));
    }
  }
  return encode_model_file(kFormat, std::move(file));
}

AttributeModel decode_model(std::span<const std::uint8_t> bytes) {
  ModelFile file(kFormat, bytes);
  AttributeModel model;
  View& view = model.view;
  view.input = file.choice<AttributeInput>("input", kInputNames);
  view.size.width = file.number("width", 1, View::kMaxInputs);
  view.size.height = file.number("height", 1, View::kMaxInputs / view.size.width);
  view.plain = file.number("plain", 0, 1) == 1;
  model.detector = file.text("detector");
  model.embedder = file.text("embedder");
  model.fingerprint = file.text("embedder_fingerprint");

  compute::Layers& layers = model.layers;
  layers.count = file.number("layers", 2, compute::Layers::kMost);
  for (int layer = 0; layer < layers.count; ++layer)
    layers.units[layer] = file.length(biases_name(layer), 0, kMaxUnits);
  for (int label = 0; label < layers.outputs(); ++label) model.labels.push_back(file.text(label_key(label)));
  model.first = {{1, view.inputs()},
                 layers.units[0],
                 file.tensor("mean", {view.inputs()}),
                 file.tensor(weights_name(0), {layers.units[0], view.inputs()})};
  model.upper.resize(layers.upper_floats());
  for (int layer = 0; layer < layers.count; ++layer) {
    std::ranges::copy(file.tensor(biases_name(layer), {layers.units[layer]}),
                      &model.upper[layers.start(layer)]);
    if (layer == 0) continue;
    const int inputs = layers.units[layer - 1];
    const std::vector<float> weights = file.tensor(weights_name(layer), {layers.units[layer], inputs});
    for (std::ptrdiff_t unit = 0; unit < layers.units[layer]; ++unit) {
      std::copy_n(&weights[unit * inputs], inputs,
                  &model.upper[layers.weights_start(layer) + unit * layers.pitch(layer - 1)]);
    }
  }
  return model;
}

}  // namespace mien::classify
