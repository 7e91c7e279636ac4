#include "classify/learner.h"

#include <utility>

#include "base/random.h"

namespace mien::classify {
namespace {

using compute::Address;
using compute::MlpJob;
using embed::DeviceMatrix;

// The ranges of the initial weights. Between two hidden layers, small weights would make the gradient vanish.
constexpr float kUsualLimit = 0.05F;
constexpr float kMiddleLimit = 0.3F;

// Each use of the seed has a stream of its own.
std::uint64_t first_stream(std::uint64_t seed) { return random_bits(seed, 0); }
std::uint64_t upper_stream(std::uint64_t seed) { return random_bits(seed, 1); }
std::uint64_t epoch_stream(std::uint64_t seed, int epoch) { return random_bits(seed, 2 + epoch); }

std::size_t state_floats(const MlpJob& job) { return 2 * (job.first_floats() + job.layers.upper_floats()); }

/// Writes `columns` of `source`, whose rows are `pitch` apart, as rows of `target` that are `target_pitch`
/// apart.
void transpose(std::span<const float> source, std::size_t pitch, std::size_t columns, std::span<float> target,
               std::size_t target_pitch, std::size_t offset = 0) {
  for (std::size_t row = 0; row < source.size() / pitch; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      target[column * target_pitch + offset + row] = source[row * pitch + column];
  }
}

}  // namespace

compute::Layers layers_of(const AttributeSettings& settings, int labels) {
  compute::Layers layers;
  for (const int units : settings.hidden) layers.units[layers.count++] = units;
  layers.units[layers.count++] = labels;
  return layers;
}

MlpBatch::MlpBatch(compute::Queue& queue, const Dataset& dataset, std::span<const AttributeSettings> settings,
                   std::uint64_t seed, Form form)
    : queue_(queue), dataset_(dataset) {
  const Dataset::Plan& plan = dataset.plan();
  const float gain = plan.view.gain();
  queue.perceptron().randomise(dataset.starting_weights(), first_stream(seed), kUsualLimit * gain);
  if (form == Form::kDual) {
    products_ = {queue, dataset.rows().count, plan.widest + dataset.training_rows(plan.shifts)};
    queue.subspace().gemm_nt(dataset.rows(), rows_of(dataset.all(), 0, products_.dimensions),
                             products_.values);
  }

  std::size_t floats = 0;
  for (const AttributeSettings& own : settings) {
    MlpJob& job =
        jobs_.emplace_back(MlpJob{layers_of(own, plan.labels),
                                  {own.learning_rate * gain * gain, own.learning_rate, own.momentum},
                                  dataset.rows(),
                                  0,
                                  plan.view.inputs(),
                                  dataset.labels_on_device()});
    if (form == Form::kDual) {
      job.examples = products_;
      job.first_column = plan.widest;
      job.width = dataset.training_rows(own.shifts);
    }
    floats += state_floats(job);
  }
  states_ = queue.allocate(floats * sizeof(float));
  Address next = {states_.get()};
  queue.perceptron().randomise({next, static_cast<int>(floats / 32), 32}, 0, 0);  // Zeros.
  for (MlpJob& job : jobs_) {
    job.first = std::exchange(next, next + state_floats(job) * sizeof(float));
    job.upper = job.first + 2 * job.first_floats() * sizeof(float);
    start(job, seed);
  }
}

void MlpBatch::start(const MlpJob& job, std::uint64_t seed) const {
  const compute::Layers& layers = job.layers;
  std::vector<float> upper(layers.upper_floats());
  for (int layer = 1; layer < layers.count; ++layer) {
    const float limit = layer < layers.count - 1 ? kMiddleLimit : kUsualLimit;
    for (int unit = 0; unit < layers.units[layer]; ++unit) {
      const int first = layers.weights_start(layer) + unit * layers.pitch(layer - 1);
      for (int i = first; i < first + layers.units[layer - 1]; ++i)
        upper[i] = limit * random_signed(upper_stream(seed), i);
    }
  }
  queue_.upload(std::as_bytes(std::span(upper)), job.upper);
  if (job.is_dual()) return;
  std::vector<float> first(job.first_floats());
  transpose(embed::download(queue_, rows_of(dataset_.starting_weights(), 0, layers.units[0])), job.width,
            job.width, first, layers.pitch(0));
  queue_.upload(std::as_bytes(std::span(first)), job.first);
}

void MlpBatch::assign(std::span<const std::vector<int>> orders, std::span<const int> order_of) {
  std::vector<int> all;
  std::vector<std::size_t> starts;
  for (const std::vector<int>& order : orders) {
    starts.push_back(all.size() * sizeof(int));
    all.insert(all.end(), order.begin(), order.end());
  }
  const Address room = orders_.reserve(queue_, all.size() * sizeof(int));
  queue_.upload(std::as_bytes(std::span(all)), room);
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    jobs_[i].order = room + starts[order_of[i]];
    jobs_[i].steps = static_cast<int>(orders[order_of[i]].size());
    jobs_[i].outputs = {};
  }
}

void MlpBatch::train(std::span<const std::vector<int>> orders, std::span<const int> order_of) {
  assign(orders, order_of);
  std::vector<MlpJob> longest_first = jobs_;  // The short jobs then finish last.
  std::ranges::stable_sort(longest_first, std::greater(),
                           [](const MlpJob& job) { return job.steps * job.first_floats(); });
  queue_.perceptron().run(longest_first, compute::MlpMode::kTrain);
}

std::vector<std::vector<float>> MlpBatch::infer(std::span<const std::vector<int>> orders,
                                                std::span<const int> order_of) {
  assign(orders, order_of);
  const int labels = dataset_.plan().labels;
  compute::Matrix all = {{}, 0, labels};
  for (const MlpJob& job : jobs_) all.count += job.steps;
  all.values = outputs_.reserve(queue_, floats_of(all) * sizeof(float));
  int row = 0;
  for (MlpJob& job : jobs_) job.outputs = rows_of(all, std::exchange(row, row + job.steps), all.count).values;
  queue_.perceptron().run(jobs_, compute::MlpMode::kInfer);

  const std::vector<float> values = embed::download(queue_, all);
  std::vector<std::vector<float>> outputs;
  auto next = values.begin();
  for (const MlpJob& job : jobs_) {
    outputs.emplace_back(next, next + std::ptrdiff_t{job.steps} * labels);
    next += std::ssize(outputs.back());
  }
  return outputs;
}

Weights MlpBatch::weights(std::size_t network) const {
  const MlpJob& job = jobs_[network];
  const std::size_t units = job.layers.units[0];
  const int pitch = job.layers.pitch(0);
  Weights weights = {job.layers, {}, embed::download(queue_, {job.upper, 1, job.layers.upper_floats()})};
  const int columns = job.first_column + job.width;
  std::vector<float> by_unit(units * columns);
  transpose(embed::download(queue_, {job.first, job.width, pitch}), pitch, units, by_unit, columns,
            job.first_column);
  if (!job.is_dual()) {
    weights.first = std::move(by_unit);
    return weights;
  }
  for (std::size_t unit = 0; unit < units; ++unit)
    by_unit[unit * columns + unit] = 1;  // The coefficient of the unit's initial weights.
  const DeviceMatrix shares(queue_, by_unit, columns);
  const DeviceMatrix first(queue_, shares.count, dataset_.all().dimensions);
  queue_.subspace().gemm(shares, rows_of(dataset_.all(), 0, columns), first.values);
  weights.first = embed::download(queue_, first);
  return weights;
}

std::vector<int> shuffled(std::vector<int> rows, std::uint64_t seed, int epoch) {
  const std::uint64_t stream = epoch_stream(seed, epoch);
  for (std::size_t i = rows.size(); i > 1; --i) std::swap(rows[i - 1], rows[random_bits(stream, i) % i]);
  return rows;
}

int Metrics::add(std::span<const float> outputs, int label) {
  const int given = static_cast<int>(std::ranges::max_element(outputs) - outputs.begin());
  ++rows;
  right += given == label ? 1 : 0;
  for (int unit = 0; unit < std::ssize(outputs); ++unit) {
    const float miss = compute::target_of(unit, label) - outputs[unit];
    squares += miss * miss;
  }
  return given;
}

}  // namespace mien::classify
