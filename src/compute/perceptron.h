#pragma once

// Online backpropagation with momentum : the contract, and the arithmetic
// of one unit.

#include <cmath>

#include "compute/device.h"

namespace mien::compute {

/// The sigmoid layers of a network: one or two hidden ones, and then the outputs.
struct Layers {
  static constexpr int kMost = 3;

  int count = 0;
  int units[kMost] = {};

  /// Without a variable index, a GPU keeps `units` in registers.
  MIEN_PORTABLE int outputs() const { return count == 2 ? units[1] : units[2]; }
  /// A layer's values are padded to this many. The padding has no effect.
  MIEN_PORTABLE int pitch(int layer) const { return divide_up(units[layer], 16) * 16; }
  /// Where a layer starts when all their values follow each other. The biases lie so.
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

  /// What a velocity of 1 will add to its weight in all later steps together.
  MIEN_PORTABLE float coasting() const { return momentum / (1 - momentum); }
  /// The steps after which what is left of that is below rounding.
  MIEN_PORTABLE int memory() const {
    return momentum > 0 ? static_cast<int>(std::ceil(std::log(1e-7F) / std::log(momentum))) : 0;
  }
};

/// One network's way through some examples.
///
/// In the direct form an example is its inputs. In the spanned form, the first layer's weights are their
/// starting values plus a weighted sum of the training pictures, and `first` holds those coefficients. An
/// example is then its dot products: with the starting weights from column 0, and with the pictures from
/// `first_column`. Only rows under `width` can be learnt, and row i must be picture i.
struct Pass {
  Layers layers;
  LearningRule rule;
  Matrix examples;
  int first_column = 0;  ///< 0 in the direct form.
  int width = 0;         ///< The inputs, or the pictures.
  Address labels;        ///< An int for each example.

  Address first;  ///< [width][pitch(0)] weights, and then as many velocities.
  Address upper;  ///< Layers::upper_floats() biases and weights, and then as many velocities.

  Address order;  ///< The example of each step, as ints.
  int steps = 0;
  Address outputs;  ///< Receives [steps][outputs], from before each step's learning. May be null.

  MIEN_PORTABLE bool is_spanned() const { return first_column > 0; }
  MIEN_PORTABLE std::size_t first_floats() const { return static_cast<std::size_t>(width) * layers.pitch(0); }
  MIEN_PORTABLE const float* example_at(int step) const {
    return examples.values.as<float>() +
           static_cast<std::size_t>(order.as<int>()[step]) * examples.dimensions;
  }
};

MIEN_PORTABLE float sigmoid(float sum) { return 1 / (1 + std::exp(-sum)); }

/// A sigmoid never reaches 0 or 1, so those would drive the weights without bound.
MIEN_PORTABLE float target_of(int unit, int label) { return unit == label ? 0.9F : 0.1F; }

/// A unit's error term, from how much higher its value should be.
MIEN_PORTABLE float error_term(float value, float shortfall) { return value * (1 - value) * shortfall; }

MIEN_PORTABLE void adjust(float& weight, float& velocity, float push, float momentum) {
  velocity = momentum * velocity + push;
  weight += velocity;
}

enum class Activity { kLearn, kRespond };

/// Operations in the order of their queue.
class PerceptronOperations {
 public:
  virtual ~PerceptronOperations() = default;

  /// Element i becomes limit * random_signed(seed, i).
  virtual void randomise(const Matrix& matrix, std::uint64_t seed, float limit) = 0;

  /// Runs all the passes at once. Those that learn must be of different networks.
  virtual void run(std::span<const Pass> passes, Activity activity) = 0;
};

}  // namespace mien::compute
