// Times one job twice: from opening its device, and then in a sustained loop. Prints sustained.py's Loop
// record.
//
//   mien_bench_mobile DEVICE THREADS SECONDS features|recognition FACES
//   mien_bench_mobile DEVICE THREADS SECONDS fourier SIDE PAIRS INPUT OUTPUT
//
// INPUT is a file of complex floats, and OUTPUT gets their forward transform. A round is a transform and its
// inverse. After every PAIRS of them the device is waited for, and the values are brought back into range.

#include <tbb/task_arena.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "clock.h"
#include "gabor_steps.h"
#include "open_device.h"

namespace mien::bench {
namespace {

struct Settings {
  std::string device;
  int threads = 1;
  double seconds = 0;
};

/// A device, and a timer that started when it was opened.
class Trial {
 public:
  explicit Trial(const Settings& settings)
      : seconds_(settings.seconds), device_(open_device(settings.device)) {
    queue_->set_threads(settings.threads);
  }

  compute::Queue& queue() { return *queue_; }

  /// Start-up time includes the first round. Later rounds run `rounds` at a time, each group after an untimed
  /// call to `between`.
  void report(const std::function<void()>& round, int rounds, const std::function<void()>& between) {
    round();
    queue_->finish();
    const double begin = monotonic_seconds();
    double busy = 0;
    int done = 0;
    for (; monotonic_seconds() < begin + seconds_; done += rounds) {
      between();
      queue_->finish();
      const double start = monotonic_seconds();
      for (int i = 0; i < rounds; ++i) round();
      queue_->finish();
      busy += monotonic_seconds() - start;
    }
    fmt::print("{{\"milliseconds\": {}, \"begin\": {}, \"end\": {}, \"start_up\": {}}}\n",
               1e3 * busy / std::max(done, 1), begin, monotonic_seconds(), 1e3 * (begin - opened_));
  }

 private:
  double opened_ = monotonic_seconds();
  double seconds_;
  std::shared_ptr<compute::Device> device_;
  std::unique_ptr<compute::Queue> queue_ = device_->make_queue();
};

void time_fourier(const Settings& settings, int side, int pairs, const char* input, const char* output) {
  const std::vector<std::uint8_t> bytes = read_file(input, std::size_t{1} << 30U);
  if (bytes.size() != 2 * sizeof(float) * side * side) fail("{0} is not of {1}x{1} values", input, side);

  Trial trial(settings);
  compute::Queue& queue = trial.queue();
  const embed::DeviceMatrix grid(queue, side, 2 * side);
  const auto transform = [&](compute::Direction direction) {
    queue.subspace().fft2(grid.values, 1, {side, side}, direction);
  };
  queue.upload(std::as_bytes(std::span(bytes)), grid.values);
  trial.report([&] { transform(compute::Direction::kForward), transform(compute::Direction::kInverse); },
               pairs, [&] { queue.subspace().minmax_normalise(grid); });
  if (!std::ranges::all_of(download(queue, grid), [](float value) { return std::isfinite(value); }))
    fail("the values overflowed");

  queue.upload(std::as_bytes(std::span(bytes)), grid.values);
  transform(compute::Direction::kForward);
  std::ofstream(output, std::ios::binary)
      .write(reinterpret_cast<const char*>(download(queue, grid).data()), std::ssize(bytes));
}

void time_gabor(const Settings& settings, int faces, bool recognises) {
  std::vector<std::uint8_t> noise(std::size_t{1} * faces * kPixels);
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = i * i % 251;
  const GaborInputs inputs(noise);

  Trial trial(settings);
  GaborSteps steps(trial.queue(), inputs);
  const auto load = [&] { steps.upload(), steps.sample(); };
  if (!recognises) load();
  const auto round = [&] {
    if (!recognises) return steps.extract();
    load();
    steps.extract();
    steps.project();
    steps.search();
  };
  trial.report(round, 1, [] {});
}

}  // namespace
}  // namespace mien::bench

int main(int argc, char** argv) try {
  using namespace mien;
  const std::string job = argc > 4 ? argv[4] : "";
  if (job == "fourier" ? argc != 9 : (job != "features" && job != "recognition") || argc != 6)
    fail("usage: DEVICE THREADS SECONDS (features|recognition FACES | fourier SIDE PAIRS INPUT OUTPUT)");
  const bench::Settings settings = {argv[1], std::stoi(argv[2]), std::stod(argv[3])};
  tbb::task_arena(settings.threads).execute([&] {
    if (job != "fourier") return bench::time_gabor(settings, std::stoi(argv[5]), job == "recognition");
    bench::time_fourier(settings, std::stoi(argv[5]), std::stoi(argv[6]), argv[7], argv[8]);
  });
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "mien_bench_mobile: {}\n", error.what());
  return 2;
}
