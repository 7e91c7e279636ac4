#include "compute/perceptron.h"

#include "base/random.h"
#include "conformance/conformance.h"
#include "support/random.h"

namespace mien::test {
namespace {

using compute::Layers;
using compute::MlpJob;
using compute::MlpMode;
using compute::Queue;
using Floats = std::vector<float>;

class PerceptronConformance : public Conformance {
 protected:
  void SetUp() override {
    Conformance::SetUp();
    if (!device_ || GetParam().starts_with("cuda")) return;  // These need none of CUDA's libraries.
    MIEN_SKIP_IF_LACKING(why_no_training);
  }

  /// A network in mid-training, with velocities, on random examples. The same seed gives the same one.
  MlpJob make_job(Queue& queue, int seed, const Layers& layers, bool dual, float momentum) {
    Random random(seed);
    MlpJob job = {layers, {0.02F, 0.3F, momentum}};
    job.width = random.between(1, 75);
    job.first_column = dual ? layers.units[0] + random.between(0, 3) : 0;
    const int rows = dual ? job.width : random.between(1, 50);
    const int columns = job.first_column + job.width + random.between(0, 3);
    Floats examples = random.floats(std::size_t{1} * rows * columns);
    for (int i = 0; dual && i < rows * rows; ++i) {  // Dot products are symmetric.
      examples[i / rows * columns + job.first_column + i % rows] =
          examples[i % rows * columns + job.first_column + i / rows];
    }
    job.examples = {put(queue, examples), rows, columns};
    job.steps = random.one_of({1, 31, 48, 101});
    job.labels = put(queue, random.ints(rows, layers.outputs()));
    job.order = put(queue, random.ints(job.steps, rows));
    job.outputs = put(queue, Floats(std::size_t{1} * job.steps * layers.outputs(), NAN));

    Floats first(2 * job.first_floats());
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (static_cast<int>(i % layers.pitch(0)) < layers.units[0])
        first[i] = random.uniform(-1, 1) * (i < job.first_floats() ? 0.3F : 0.01F);
    }
    Floats upper(std::size_t{2} * layers.upper_floats());
    const auto fill = [&](int start, int count) {
      for (int i = start; i < start + count; ++i) {
        upper[i] = random.uniform(-0.3F, 0.3F);
        upper[i + layers.upper_floats()] = random.uniform(-0.001F, 0.001F);
      }
    };
    for (int layer = 0; layer < layers.count; ++layer) {
      fill(layers.start(layer), layers.units[layer]);
      for (int unit = 0; layer > 0 && unit < layers.units[layer]; ++unit)
        fill(layers.weights_start(layer) + unit * layers.pitch(layer - 1), layers.units[layer - 1]);
    }
    job.first = put(queue, first);
    job.upper = put(queue, upper);
    return job;
  }

  static void expect_near(const Floats& values, const Floats& truth, const char* what) {
    float largest = 0;
    for (std::size_t i = 0; i < truth.size(); ++i) {
      const float gap = std::abs(values[i] - truth[i]);
      if (!(gap <= largest)) largest = std::isnan(gap) ? INFINITY : gap;
    }
    EXPECT_LT(largest, 1e-4) << what;
  }

  void expect_conformance(const std::vector<Layers>& shapes, MlpMode mode) {
    std::vector<MlpJob> jobs;
    std::vector<MlpJob> truths;
    for (const Layers& layers : shapes) {
      for (const bool dual : {false, true}) {
        for (const float momentum : {0.F, 0.3F, 0.9F}) {
          const int seed = static_cast<int>(jobs.size());
          jobs.push_back(make_job(*queue_, seed, layers, dual, momentum));
          truths.push_back(make_job(*reference_, seed, layers, dual, momentum));
          // At a higher rate, training a wide network is chaotic.
          if (layers.units[0] > 200) jobs.back().rule.rate = truths.back().rule.rate = 0.01F;
        }
      }
    }
    queue_->set_threads(3);
    queue_->perceptron().run(jobs, mode);
    reference_->perceptron().run(truths, mode);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      SCOPED_TRACE(i);
      const auto compare = [&](compute::Address MlpJob::*part, std::size_t count, const char* what) {
        expect_near(get<float>(*queue_, jobs[i].*part, count),
                    get<float>(*reference_, truths[i].*part, count), what);
      };
      compare(&MlpJob::outputs, std::size_t{1} * jobs[i].steps * jobs[i].layers.outputs(), "outputs");
      compare(&MlpJob::first, 2 * jobs[i].first_floats(), "the first layer");
      compare(&MlpJob::upper, std::size_t{2} * jobs[i].layers.upper_floats(), "the other layers");
    }
  }
};

const std::vector<Layers> kShapes = {
    {2, {1, 2}}, {2, {37, 4}}, {2, {133, 19}}, {3, {20, 9, 3}}, {3, {16, 33, 2}}};

TEST_P(PerceptronConformance, Learn) { expect_conformance(kShapes, MlpMode::kTrain); }
TEST_P(PerceptronConformance, Respond) { expect_conformance(kShapes, MlpMode::kInfer); }

TEST_P(PerceptronConformance, ANetworkTooLargeForAGpusSharedMemory) {
  expect_conformance({{3, {270, 110, 5}}}, MlpMode::kTrain);
  expect_conformance({{3, {270, 110, 5}}}, MlpMode::kInfer);
}

TEST_P(PerceptronConformance, Randomise) {
  const compute::Matrix matrix = {put(*queue_, Floats(std::size_t{7} * 99, NAN)), 7, 99};
  queue_->set_threads(3);
  queue_->perceptron().randomise(matrix, 5, 0.3F);
  const Floats values = get<float>(*queue_, matrix.values, floats_of(matrix));
  for (std::size_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], 0.3F * random_signed(5, i));
}

TEST_P(PerceptronConformance, AStepFollowsTheGradientOfTheSquaredError) {
  for (const Layers& layers : {Layers{2, {5, 3}}, Layers{3, {4, 3, 2}}}) {
    const auto fresh = [&] {
      MlpJob job = make_job(*queue_, 11, layers, false, 0);
      job.steps = 1;
      return job;
    };
    const MlpJob before = fresh();
    const MlpJob after = fresh();
    queue_->perceptron().run({&after, 1}, MlpMode::kTrain);
    const int row = get<int>(*queue_, before.order, 1)[0];
    const int label = get<int>(*queue_, before.labels, row + 1)[row];
    const auto error_with = [&](compute::Address place, float weight) {
      queue_->upload(std::as_bytes(std::span(&weight, 1)), place);
      queue_->perceptron().run({&before, 1}, MlpMode::kInfer);
      double error = 0;
      int unit = 0;
      for (const float value : get<float>(*queue_, before.outputs, layers.outputs()))
        error += std::pow(compute::target_of(unit++, label) - value, 2) / 2;
      return error;
    };
    const auto check = [&](compute::Address MlpJob::*part, std::size_t index, float rate) {
      constexpr float kNudge = 0.02F;
      const compute::Address place = before.*part + index * sizeof(float);
      const float weight = get<float>(*queue_, place, 1)[0];
      const double slope =
          (error_with(place, weight + kNudge) - error_with(place, weight - kNudge)) / (2 * kNudge);
      error_with(place, weight);
      const float moved = get<float>(*queue_, after.*part + index * sizeof(float), 1)[0] - weight;
      EXPECT_NEAR(moved / rate, -slope, 1e-5 + 1e-3 * std::abs(slope)) << index;
    };
    for (std::size_t i = 0; i < 48; ++i) check(&MlpJob::first, i, before.rule.first_rate);
    for (int i = 0; i < layers.upper_floats(); ++i) check(&MlpJob::upper, i, before.rule.rate);
  }
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Each, PerceptronConformance, testing::ValuesIn(conformance_targets()),
                         [](const auto& target) { return target.param; });

}  // namespace mien::test
