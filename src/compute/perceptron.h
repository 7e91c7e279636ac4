#pragma once

// Online backpropagation with momentum: the contract, and the arithmetic of one unit.

#include <cmath>

#include "compute/device.h"

namespace mien::compute {

/// The sigmoid layers of a network: one or two hidden ones, and then the outputs.
struct Layers {
  static constexpr int kMost = 3;

  int count = 0;
  int units[kMost] = {};

  /// Avoids a variable index, so that a GPU can keep `units` in registers.
  MIEN_PORTABLE int outputs() const { return count == 2 ? units[1] : units[2]; }
  /// A layer's values are padded to this many. The padding has no effect.
  MIEN_PORTABLE int pitch(int layer) const { return divide_up(units[layer], 16) * 16; }
  /// A layer's offset when all layers' values are concatenated, as the biases are.
  MIEN_PORTABLE int start(int layer) const {
    return (layer > 0 ? pitch(0) : 0) + (layer > 1 ? pitch(1) : 0) + (layer > 2 ? pitch(2) : 0);
  }
  /// After the biases come the weights of each layer but the first, [units][the pitch of the layer before].
  MIEN_PORTABLE int weights_start(int layer) const {
    return start(count) + (layer > 1 ? units[1] * pitch(0) : 0) + (layer > 2 ? units[2] * pitch(1) : 0);
  }
  MIEN_PORTABLE int upper_floats() const { return weights_start(count); }
};

struct LearningRule {
  float first_rate = 0;  ///< For the first layer's weights.
  float rate = 0;        ///< For all other weights, and the biases.
  float momentum = 0;    ///< Under 1.

  /// The total that a velocity of 1 adds to its weight over all later steps.
  MIEN_PORTABLE float momentum_tail() const { return momentum / (1 - momentum); }
  /// The number of steps after which a velocity has decayed below rounding error.
  MIEN_PORTABLE int decay_steps() const {
    return momentum > 0 ? static_cast<int>(std::ceil(std::log(1e-7F) / std::log(momentum))) : 0;
  }
};

/// One network's pass over some examples, for training or inference.
///
/// In the direct (primal) form, an example is a row of inputs. In the dual form, the first layer's weights
/// are their initial values plus a weighted sum of the training pictures, and `first` holds those
/// coefficients. An example is then a row of dot products: with the initial weights from column 0, and with
/// the pictures from `first_column`. Only rows under `width` can be trained on, and row i must be picture i.
struct MlpJob {
  Layers layers;
  LearningRule rule;
  Matrix examples;
  int first_column = 0;  ///< 0 in the direct form.
  int width = 0;         ///< The number of inputs, or in the dual form, of pictures.
  Address labels;        ///< An int for each example.

  Address first;  ///< [width][pitch(0)] weights, and then as many velocities.
  Address upper;  ///< Layers::upper_floats() biases and weights, and then as many velocities.

  Address order;  ///< The example of each step, as ints.
  int steps = 0;
  Address outputs;  ///< Receives [steps][outputs], computed before each step's update. May be null.

  MIEN_PORTABLE bool is_dual() const { return first_column > 0; }
  MIEN_PORTABLE std::size_t first_floats() const { return static_cast<std::size_t>(width) * layers.pitch(0); }
  MIEN_PORTABLE const float* example_at(int step) const {
    return examples.values.as<float>() +
           static_cast<std::size_t>(order.as<int>()[step]) * examples.dimensions;
  }
};

MIEN_PORTABLE float sigmoid(float sum) { return 1 / (1 + std::exp(-sum)); }

/// A sigmoid never reaches 0 or 1, so those targets would make the weights grow without bound.
MIEN_PORTABLE float target_of(int unit, int label) { return unit == label ? 0.9F : 0.1F; }

/// A unit's error term (delta). `shortfall` is how much higher its value should be.
MIEN_PORTABLE float error_term(float value, float shortfall) { return value * (1 - value) * shortfall; }

MIEN_PORTABLE void adjust(float& weight, float& velocity, float gradient_step, float momentum) {
  velocity = momentum * velocity + gradient_step;
  weight += velocity;
}

enum class MlpMode { kTrain, kInfer };

/// These run in order with their queue's other work.
class PerceptronOperations {
 public:
  virtual ~PerceptronOperations() = default;

  /// Element i becomes limit * random_signed(seed, i).
  virtual void randomise(const Matrix& matrix, std::uint64_t seed, float limit) = 0;

  /// Runs all the jobs at once. In training, each must be for a different network.
  virtual void run(std::span<const MlpJob> jobs, MlpMode mode) = 0;
};

}  // namespace mien::compute
