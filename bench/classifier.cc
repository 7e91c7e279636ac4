// Times the training of classifiers, from pictures on the device to the weights on the host.
//
//   mien_bench_classifier DEVICE THREADS PICTURES WIDTH HEIGHT JOB...
//
// PICTURES is a file of records: a byte for the label, one for the set, and 128x120 grey bytes. It prints
// each job's seconds on a line. The jobs are those of `jobs` below.

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/file.h"
#include "classify/tuning.h"
#include "clock.h"
#include "open_device.h"

namespace mien::bench {
namespace {

using namespace classify;

constexpr int kLabels = 4;
constexpr int kSets = 3;
constexpr int kEpochs = 100;

/// The shortest time of `runs` runs.
double seconds_for(int runs, const std::function<void()>& work) {
  double best = INFINITY;
  for (int run = 0; run < runs; ++run) {
    const double start = monotonic_seconds();
    work();
    best = std::min(best, monotonic_seconds() - start);
  }
  return best;
}

std::vector<Example> read_examples(const std::string& path, compute::Workspace& workspace, const View& view) {
  constexpr Size kSize = {128, 120};
  constexpr std::size_t kRecord = 2 + kSize.width * kSize.height;
  const std::vector<std::uint8_t> bytes = read_file(path, std::size_t{1} << 30U);
  std::vector<Example> examples;
  for (std::span rest(bytes); rest.size() >= kRecord; rest = rest.subspan(kRecord)) {
    std::vector<std::uint8_t> rgb;
    for (const std::uint8_t grey : rest.subspan(2, kRecord - 2)) rgb.insert(rgb.end(), kRgb, grey);
    const embed::FaceInPicture whole = {
        {workspace.pictures.mirror(*workspace.queue, std::as_bytes(std::span(rgb))), kSize}};
    examples.push_back(
        {embed::download(*workspace.queue, look_at(workspace, view, {&whole, 1})), rest[0], rest[1]});
  }
  return examples;
}

/// One unit's update and its next sum, in a single pass over its weights and velocities.
#ifdef __x86_64__
__attribute__((target_clones("arch=haswell", "avx512f", "avx2", "default")))
#endif
float update_and_sum(float* __restrict weights, float* __restrict velocities, const float* __restrict input,
                     const float* __restrict next, int count, float gradient_step) {
  constexpr int kLanes = 32;
  float sums[kLanes] = {};
  for (int i = 0; i + kLanes <= count; i += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      compute::adjust(weights[i + lane], velocities[i + lane], gradient_step * input[i + lane], 0.3F);
      sums[lane] += weights[i + lane] * next[i + lane];
    }
  }
  return std::accumulate(sums, sums + kLanes, 0.F);
}

/// A conventional tuned implementation, which is memory-bound. Only the first layer's training is timed, on a
/// few steps.
double time_step_by_step(std::span<const Example> examples, int originals) {
  constexpr int kSteps = 20;
  const int units = AttributeSettings().hidden[0];
  const int inputs = static_cast<int>(examples[0].inputs.size());
  std::vector weights(units, examples[0].inputs);
  std::vector velocities = weights;
  std::vector<float> sums(units);
  tbb::affinity_partitioner same_threads;
  const double seconds = seconds_for(3, [&] {
    for (int step = 0; step < kSteps; ++step) {
      const auto run_unit = [&](int unit) {
        sums[unit] = update_and_sum(weights[unit].data(), velocities[unit].data(),
                                    examples[step].inputs.data(), examples[step + 1].inputs.data(), inputs,
                                    1e-3F * (1 + compute::sigmoid(sums[unit])));
      };
      tbb::parallel_for(0, units, run_unit, same_threads);
    }
  });
  return seconds / kSteps * originals * kEpochs;
}

std::vector<AttributeSettings> a_hundred_settings() {
  std::vector<AttributeSettings> settings;
  for (const bool shifts : {false, true}) {
    for (const int units : {50, 100}) {
      for (const float rate : {0.03F, 0.1F, 0.2F, 0.3F, 0.6F}) {
        for (const float momentum : {0.F, 0.2F, 0.4F, 0.6F, 0.8F})
          settings.push_back({{units}, rate, momentum, shifts});
      }
    }
  }
  return settings;
}

void run_jobs(compute::Workspace& workspace, const std::string& pictures, Size size, std::span<char*> names) {
  compute::Queue& queue = *workspace.queue;
  const View view = {AttributeInput::kPicture, size};
  const std::vector<Example> examples = read_examples(pictures, workspace, view);
  std::vector<const Example*> all;
  for (const Example& example : examples) all.push_back(&example);
  const AttributeSettings usual;
  std::optional<Dataset> dataset;
  const auto upload = [&] {
    dataset.emplace(queue, plan_for({&usual, 1}, view, kLabels), all);
    queue.finish();
  };
  upload();
  const auto train_for = [&](const AttributeSettings& settings, int epochs, Form form) {
    MlpBatch batch(queue, *dataset, {&settings, 1}, 0, form);
    train(batch, *dataset, kSets, {epochs});
    batch.weights(0);
  };
  const auto time_direct = [&](int epochs) {
    return seconds_for(1, [&] { train_for(usual, epochs, Form::kDirect); });
  };

  const std::map<std::string, std::function<double()>> jobs = {
      {"upload", [&] { return seconds_for(2, upload); }},
      {"train",
       [&] { return seconds_for(4, [&] { train_for(usual, kEpochs, cheaper_form(*dataset, kEpochs)); }); }},
      {"two_layers", [&] { return seconds_for(2, [&] {
                             train_for({{100, 50}}, kEpochs, Form::kDual);
                           }); }},
      {"direct",  // From the cost of two more epochs.
       [&] {
         const double one = std::min(time_direct(1), time_direct(1));
         return one + (time_direct(3) - one) / 2 * (kEpochs - 1);
       }},
      {"step_by_step", [&] { return time_step_by_step(examples, dataset->originals()); }},
      {"tune", [&] {
         const std::vector<AttributeSettings> settings = a_hundred_settings();
         return seconds_for(1, [&] {
           cross_validate(queue, Dataset(queue, plan_for(settings, view, kLabels), sample_for_tuning(all)),
                          settings, {kEpochs});
         });
       }}};
  for (const char* name : names) {
    if (!jobs.contains(name)) fail("there is no job {}", name);
    std::cout << jobs.at(name)() << '\n';
  }
}

}  // namespace
}  // namespace mien::bench

int main(int argc, char** argv) try {
  using namespace mien;
  if (argc < 7) fail("usage: DEVICE THREADS PICTURES WIDTH HEIGHT JOB...");
  const std::shared_ptr<compute::Device> device = bench::open_device(argv[1]);
  compute::Workspace workspace{device->make_queue()};
  workspace.queue->set_threads(std::stoi(argv[2]));
  tbb::task_arena(workspace.queue->threads()).execute([&] {
    bench::run_jobs(workspace, argv[3], {std::stoi(argv[4]), std::stoi(argv[5])},
                    std::span(argv, argc).subspan(6));
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_classifier: " << error.what() << '\n';
  return 2;
}
