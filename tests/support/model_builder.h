#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/model.h"
#include "support/random.h"

namespace mien::test {

struct ConvOptions {
  int outputs = 0;  ///< 0 for a depthwise convolution.
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  int pad = -1;  ///< -1 for half the window.
};

/// Writes small networks with random weights. Values go by their names, and the input's is "input".
class ModelBuilder {
 public:
  using Name = std::string;

  ModelBuilder(Random& random, int input_channels);

  Name node(const std::string& op, const std::vector<Name>& inputs,
            const std::map<std::string, graph::Shape>& attributes = {});
  Name constant(const graph::Shape& shape, const std::vector<float>& values);
  Name integers(const graph::Shape& values);
  /// Random, and scaled so that a sum of `terms` products keeps the size of its inputs.
  Name weights(const graph::Shape& shape, std::int64_t terms);

  Name conv(const Name& input, const ConvOptions& options);
  Name max_pool_2x2(const Name& input);
  /// Nothing, Relu, Clip or PRelu.
  Name random_activation(const Name& input);

  /// Gives the latest node a text attribute.
  void set_text(const std::string& attribute, const std::string& text);
  int channels(const Name& value) const { return channels_.at(value); }

  graph::Model finish(const std::vector<Name>& outputs);

 private:
  Random& random_;
  graph::Model model_;
  std::map<Name, int> channels_;
};

}  // namespace mien::test
