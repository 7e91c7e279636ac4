// Times each step of eigenfaces and of Gabor + PCA-LDA by the wall clock, until the device has finished it.
//
//   mien_bench_subspace [Google Benchmark's flags] DEVICE THREADS PRECISION FACES COUNT...
//
// FACES is a file of 92x112 grey bytes, one face after another. The cases are named METHOD/COUNT/STEP.

#include <benchmark/benchmark.h>
#include <tbb/task_arena.h>

#include <iostream>

#include "base/error.h"
#include "base/file.h"
#include "clock.h"
#include "embed/pca.h"
#include "gabor_steps.h"
#include "open_device.h"

namespace mien::bench {
namespace {

using embed::DeviceMatrix;

struct Step {
  std::string name;
  std::function<void()> work;
};

/// The steps of one method for a given number of faces, with every step's input ready.
class Method {
 public:
  explicit Method(compute::Queue& queue) : queue_(queue), operations_(queue.subspace()) {}
  virtual ~Method() = default;

  virtual std::vector<Step> steps() = 0;

 protected:
  compute::Queue& queue_;
  compute::SubspaceOperations& operations_;
};

class Eigenfaces final : public Method {
 public:
  Eigenfaces(compute::Queue& queue, std::span<const std::uint8_t> bytes)
      : Method(queue), pixels_(bytes.begin(), bytes.end()), results_(pixels_.size()) {}

  std::vector<Step> steps() override {
    const std::vector<Step> seven = {{"normalise", [&] { operations_.minmax_normalise(faces_); }},
                                     {"mean", [&] { operations_.average(faces_, mean_.values); }},
                                     {"differences", [&] { operations_.subtract(faces_, mean_.values); }},
                                     {"L", [&] { operations_.gemm_nt(faces_, faces_, covariance_.values); }},
                                     {"U",
                                      [&] {
                                        operations_.gemm(vectors_, faces_, axes_.values);
                                        operations_.normalise(axes_);
                                      }},
                                     {"W", [&] { operations_.gemm_nt(faces_, axes_, weights_.values); }}};
    const auto run_seven = [seven] {
      for (const Step& step : seven) step.work();
    };
    const auto solve = [&](int k) {
      operations_.gemm_nt(normalised_, normalised_, covariance_.values);
      operations_.eigh(covariance_, k, values_.values, vectors_.values);
    };
    // Normalising the same rows again would change the spectrum, and the solver's time depends on that.
    const auto train = [&](int components) {
      operations_.minmax_normalise(faces_);
      find_axes(queue_, embed::find_components(queue_, normalised_, components), normalised_);
    };
    const auto upload = [&] { queue_.upload(std::as_bytes(std::span(pixels_)), faces_.values); };
    upload();
    operations_.minmax_normalise(normalised_);
    train(1);
    solve(n_);
    run_seven();

    const compute::Matrix probe = rows_of(faces_, 0, 1);
    const compute::Matrix query = {values_.values, 1, n_};
    std::vector<Step> all = seven;
    all.insert(
        all.end(),
        {{"seven", run_seven},
         {"train_50", [train] { train(50); }},
         {"train_all", [this, train] { train(n_); }},
         {"upload", upload},
         {"download", [&] { queue_.download(axes_.values, std::as_writable_bytes(std::span(results_))); }},
         {"probe_upload",
          [=, this] { queue_.upload(std::as_bytes(std::span(pixels_).first(kPixels)), probe.values); }},
         {"probe_normalise", [=, this] { operations_.minmax_normalise(probe); }},
         {"probe_difference", [=, this] { operations_.subtract(probe, mean_.values); }},
         {"probe_weights", [=, this] { operations_.project(probe, axes_, 1, query.values); }},
         {"probe_distances", [=, this] { operations_.search(weights_, query, 1, compute::Metric::kL1); }},
         {"L_and_eigenvectors", [=, this] { solve(n_); }},
         {"L_and_50", [=, this] { solve(std::min(50, n_)); }}});
    return all;
  }

 private:
  std::vector<float> pixels_;
  std::vector<float> results_;
  int n_ = static_cast<int>(pixels_.size() / kPixels);
  DeviceMatrix faces_{queue_, n_, kPixels};
  DeviceMatrix normalised_{queue_, pixels_, kPixels};
  DeviceMatrix mean_{queue_, 1, kPixels};
  DeviceMatrix covariance_{queue_, n_, n_};
  DeviceMatrix values_{queue_, 1, n_};
  DeviceMatrix vectors_{queue_, n_, n_};
  DeviceMatrix axes_{queue_, n_, kPixels};
  DeviceMatrix weights_{queue_, n_, n_};
};

class Gabor final : public Method {
 public:
  Gabor(compute::Queue& queue, std::span<const std::uint8_t> bytes) : Method(queue), inputs_(bytes) {}

  std::vector<Step> steps() override {
    std::vector<Step> all = {{"upload", [&] { steps_.upload(); }},
                             {"register", [&] { steps_.sample(); }},
                             {"features", [&] { steps_.extract(); }},
                             {"project", [&] { steps_.project(); }},
                             {"search", [&] { steps_.search(); }}};
    for (const Step& step : all) step.work();
    return all;
  }

 private:
  GaborInputs inputs_;
  GaborSteps steps_{queue_, inputs_};
};

void add_cases(const std::string& prefix, const std::shared_ptr<Method>& method, compute::Queue& queue) {
  for (const Step& step : method->steps()) {
    const auto time_step = [&queue, method, step](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) {
        queue.finish();
        const double start = monotonic_seconds();
        step.work();
        queue.finish();
        state.SetIterationTime(monotonic_seconds() - start);
      }
    };
    benchmark::RegisterBenchmark((prefix + step.name).c_str(), time_step)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace
}  // namespace mien::bench

int main(int argc, char** argv) try {
  using namespace mien;
  benchmark::Initialize(&argc, argv);
  if (argc < 6) fail("usage: DEVICE THREADS PRECISION FACES COUNT...");
  const std::shared_ptr<compute::Device> device = bench::open_device(argv[1]);
  const std::unique_ptr<compute::Queue> queue = device->make_queue();
  queue->set_threads(std::stoi(argv[2]));
  queue->set_precision(std::string(argv[3]) == "auto" ? Precision::kAuto : Precision::kFloat32);
  const std::vector<std::uint8_t> bytes = read_file(argv[4], std::size_t{1} << 30U);
  tbb::task_arena(queue->threads()).execute([&] {
    for (const char* count : std::span(argv, argc).subspan(5)) {
      const std::size_t size = std::stoul(count) * bench::kPixels;
      if (size > bytes.size()) fail("{} has fewer than {} faces", argv[4], count);
      const std::span faces = std::span(bytes).first(size);
      if (size > bench::kPixels)
        add_cases(fmt::format("eigenfaces/{}/", count), std::make_shared<bench::Eigenfaces>(*queue, faces),
                  *queue);
      add_cases(fmt::format("gabor/{}/", count), std::make_shared<bench::Gabor>(*queue, faces), *queue);
    }
    benchmark::RunSpecifiedBenchmarks();
    benchmark::ClearRegisteredBenchmarks();
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_subspace: " << error.what() << '\n';
  return 2;
}
