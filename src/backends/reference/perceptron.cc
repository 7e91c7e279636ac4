// Algorithm 1 of Balarini, Nesmachnow and Rodriguez, "Facial Recognition Using Neural Networks over GPGPU",
// with momentum.

#include "backends/reference/perceptron.h"

#include <algorithm>

#include "base/random.h"

namespace mien::reference {
namespace {

using compute::Layers;
using compute::MlpJob;

class Network {
 public:
  explicit Network(const MlpJob& job) : job_(job), layers_(job.layers) {}

  std::span<const float> propagate_forward(const float* example) {
    for (int layer = 0; layer < layers_.count; ++layer) {
      const float* inputs = layer == 0 ? example + job_.first_column : values_[layer - 1].data();
      values_[layer].resize(layers_.units[layer]);
      for (int unit = 0; unit < layers_.units[layer]; ++unit) {
        double sum = *bias(layer, unit) + (layer == 0 && job_.is_dual() ? example[unit] : 0);
        for (int input = 0; input < inputs_of(layer); ++input)
          sum += *weight(layer, unit, input) * inputs[input];
        values_[layer][unit] = compute::sigmoid(static_cast<float>(sum));
      }
    }
    return values_[layers_.count - 1];
  }

  void propagate_errors_backward(int label) {
    const int last = layers_.count - 1;
    for (int layer = last; layer >= 0; --layer) {
      errors_[layer].resize(layers_.units[layer]);
      for (int unit = 0; unit < layers_.units[layer]; ++unit) {
        const float value = values_[layer][unit];
        float shortfall = layer == last ? compute::target_of(unit, label) - value : 0;
        for (int next = 0; layer < last && next < layers_.units[layer + 1]; ++next)
          shortfall += *weight(layer + 1, next, unit) * errors_[layer + 1][next];
        errors_[layer][unit] = compute::error_term(value, shortfall);
      }
    }
  }

  void update_weights(const float* example, int row) {
    const compute::LearningRule& rule = job_.rule;
    for (int layer = 0; layer < layers_.count; ++layer) {
      const std::size_t to_velocity = layer == 0 ? job_.first_floats() : layers_.upper_floats();
      for (int unit = 0; unit < layers_.units[layer]; ++unit) {
        const float error = errors_[layer][unit];
        float* own_bias = bias(layer, unit);
        compute::adjust(*own_bias, own_bias[layers_.upper_floats()], rule.rate * error, rule.momentum);
        for (int input = 0; input < inputs_of(layer); ++input) {
          // In the dual form, an example's input is a one-hot vector over the training pictures.
          const float value = layer > 0        ? values_[layer - 1][input]
                              : job_.is_dual() ? static_cast<float>(input == row)
                                               : example[input];
          float* own = weight(layer, unit, input);
          const float rate = layer == 0 ? rule.first_rate : rule.rate;
          compute::adjust(*own, own[to_velocity], rate * error * value, rule.momentum);
        }
      }
    }
  }

 private:
  int inputs_of(int layer) const { return layer == 0 ? job_.width : layers_.units[layer - 1]; }
  float* bias(int layer, int unit) const { return job_.upper.as<float>() + layers_.start(layer) + unit; }
  float* weight(int layer, std::size_t unit, std::size_t input) const {
    if (layer == 0) return job_.first.as<float>() + input * layers_.pitch(0) + unit;
    return job_.upper.as<float>() + layers_.weights_start(layer) + unit * layers_.pitch(layer - 1) + input;
  }

  const MlpJob& job_;
  const Layers& layers_;
  std::vector<float> values_[Layers::kMost];
  std::vector<float> errors_[Layers::kMost];
};

}  // namespace

void Perceptron::randomise(const compute::Matrix& matrix, std::uint64_t seed, float limit) {
  for (std::size_t i = 0; i < floats_of(matrix); ++i)
    matrix.values.as<float>()[i] = limit * random_signed(seed, i);
}

void Perceptron::run(std::span<const MlpJob> jobs, compute::MlpMode mode) {
  for (const MlpJob& job : jobs) {
    Network network(job);
    for (int step = 0; step < job.steps; ++step) {
      const std::span outputs = network.propagate_forward(job.example_at(step));
      if (job.outputs.block != nullptr)
        std::ranges::copy(outputs, job.outputs.as<float>() + step * outputs.size());
      if (mode == compute::MlpMode::kInfer) continue;
      const int row = job.order.as<int>()[step];
      network.propagate_errors_backward(job.labels.as<int>()[row]);
      network.update_weights(job.example_at(step), row);
    }
  }
}

}  // namespace mien::reference
