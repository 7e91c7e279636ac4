#include "support/model_builder.h"

#include <cmath>

namespace mien::test {

using Name = ModelBuilder::Name;

ModelBuilder::ModelBuilder(Random& random, int input_channels)
    : random_(random), model_{.opset = 13, .input = "input"}, channels_{{"input", input_channels}} {}

Name ModelBuilder::node(const std::string& op, const std::vector<Name>& inputs,
                        const std::map<std::string, graph::Shape>& attributes) {
  Name name = op + std::to_string(model_.nodes.size());
  graph::Node& added = model_.nodes.emplace_back(graph::Node{op, inputs, {name}});
  for (const auto& [key, values] : attributes) added.attributes[key].integers = values;
  channels_[name] = channels_[inputs.at(0)];
  return name;
}

Name ModelBuilder::constant(const graph::Shape& shape, const std::vector<float>& values) {
  Name name = "weight" + std::to_string(model_.weights.size());
  model_.weights[name] = std::make_shared<graph::Array>(graph::Array{shape, false, values});
  return name;
}

Name ModelBuilder::integers(const graph::Shape& values) {
  Name name = "list" + std::to_string(model_.weights.size());
  model_.weights[name] = std::make_shared<graph::Array>(graph::Array{{std::ssize(values)}, true, {}, values});
  return name;
}

Name ModelBuilder::weights(const graph::Shape& shape, std::int64_t terms) {
  return constant(shape,
                  random_.floats(graph::element_count(shape), std::sqrt(4 / static_cast<float>(terms))));
}

Name ModelBuilder::conv(const Name& input, const ConvOptions& options) {
  const bool depthwise = options.outputs == 0;
  const int outputs = depthwise ? channels(input) : options.outputs;
  const std::int64_t inputs = depthwise ? 1 : channels(input);
  const int pad = options.pad >= 0 ? options.pad : options.kernel / 2 * options.dilation;
  const Name kernels =
      weights({outputs, inputs, options.kernel, options.kernel}, inputs * options.kernel * options.kernel);
  Name name = node("Conv", {input, kernels, weights({outputs}, 16)},
                   {{"strides", {options.stride, options.stride}},
                    {"dilations", {options.dilation, options.dilation}},
                    {"pads", {pad, pad, pad, pad}},
                    {"group", {depthwise ? outputs : 1}}});
  channels_[name] = outputs;
  return name;
}

Name ModelBuilder::max_pool_2x2(const Name& input) {
  return node("MaxPool", {input}, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}, {"ceil_mode", {1}}});
}

Name ModelBuilder::random_activation(const Name& input) {
  switch (random_.between(0, 3)) {
    case 0: return input;
    case 1: return node("Relu", {input});
    case 2: return node("Clip", {input, constant({}, {-0.25F}), constant({}, {1.5F})});
    default: return node("PRelu", {input, weights({channels(input), 1, 1}, 16)});
  }
}

void ModelBuilder::set_text(const std::string& attribute, const std::string& text) {
  model_.nodes.back().attributes[attribute].text = text;
}

graph::Model ModelBuilder::finish(const std::vector<Name>& outputs) {
  model_.outputs = outputs;
  return model_;
}

}  // namespace mien::test
