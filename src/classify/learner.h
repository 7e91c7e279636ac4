#pragma once

// Trains multilayer perceptrons.

#include "classify/dataset.h"
#include "compute/perceptron.h"

namespace mien::classify {

enum class Form { kDirect, kDual };

/// A trained network, on the host.
struct Weights {
  compute::Layers layers;
  std::vector<float> first;  ///< [units][inputs]
  std::vector<float> upper;  ///< See compute::Layers.
};

compute::Layers layers_of(const AttributeSettings& settings, int labels);

/// Any number of networks on one dataset, which start from the same first layer and advance together.
class MlpBatch {
 public:
  /// It overwrites the dataset's starting weights.
  MlpBatch(compute::Queue& queue, const Dataset& dataset, std::span<const AttributeSettings> settings,
           std::uint64_t seed, Form form);

  /// Trains network i on the rows that `orders[order_of[i]]` lists, in that order.
  void train(std::span<const std::vector<int>> orders, std::span<const int> order_of);
  /// Each network's outputs, [rows][labels], for the rows that `orders[order_of[i]]` lists.
  std::vector<std::vector<float>> infer(std::span<const std::vector<int>> orders,
                                        std::span<const int> order_of);

  Weights weights(std::size_t network) const;

 private:
  void start(const compute::MlpJob& job, std::uint64_t seed) const;
  void assign(std::span<const std::vector<int>> orders, std::span<const int> order_of);

  compute::Queue& queue_;
  const Dataset& dataset_;
  embed::DeviceMatrix products_;  // The Gram matrix, in the dual form.
  compute::Buffer states_;
  std::vector<compute::MlpJob> jobs_;
  compute::Scratch orders_;
  compute::Scratch outputs_;
};

/// The rows in an order that depends on the seed and the epoch alone.
std::vector<int> shuffled(std::vector<int> rows, std::uint64_t seed, int epoch);

/// How a network's outputs for some rows compare with their labels.
struct Metrics {
  int rows = 0;
  int right = 0;
  double squares = 0;

  /// Returns the predicted label.
  int add(std::span<const float> outputs, int label);
  float accuracy() const { return rows > 0 ? static_cast<float>(right) / static_cast<float>(rows) : 0; }
  float error() const { return rows > 0 ? static_cast<float>(squares / rows) : 0; }
};

}  // namespace mien::classify
