// Times the top 5 of random unit vectors, from queries on the device to results on the host.
//
//   mien_bench_search [Google Benchmark's flags] DEVICE ROWS "THREADS QUERIES"...
//
// DEVICE may also name an instruction set. The counter `exact` says whether the plain search agrees.

#include <benchmark/benchmark.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cmath>
#include <iostream>
#include <numeric>
#include <random>
#include <sstream>

#include "base/error.h"
#include "compute/quantized_index.h"
#include "compute/scratch.h"
#include "open_device.h"

namespace mien {
namespace {

constexpr int kDimensions = 128;
constexpr int kTop = 5;

std::vector<float> unit_vectors(int count, int seed) {
  constexpr int kShare = 4096;
  std::vector<float> values(std::size_t{kDimensions} * count);
  tbb::parallel_for(0, count, kShare, [&](int first) {
    std::mt19937 random(seed + first);
    std::normal_distribution<float> normal;
    for (std::size_t index = first; index < std::min<std::size_t>(first + kShare, count); ++index) {
      const std::span row(&values[index * kDimensions], kDimensions);
      for (float& value : row) value = normal(random);
      const float length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.F));
      for (float& value : row) value /= length;
    }
  });
  return values;
}

class Haystack {
 public:
  Haystack(const std::string& device, int count)
      : device_(bench::open_device(device)),
        queue_(device_->make_queue()),
        values_(unit_vectors(count, 0)),
        rows_{room_.mirror(*queue_, std::as_bytes(std::span(values_))), count, kDimensions},
        quantized_(queue_->quantize(rows_)) {}

  void time(benchmark::State& state, int threads, int count) {
    constexpr int kChecked = 4;
    const std::vector<float> values = unit_vectors(count, 1);
    compute::Scratch room;
    const compute::Matrix queries = {room.mirror(*queue_, std::as_bytes(std::span(values))), count,
                                     kDimensions};
    queue_->set_threads(threads);
    tbb::task_arena(threads).execute([&] {
      const auto truth = queue_->search(rows_, rows_of(queries, 0, std::min(count, kChecked)), kTop);
      const bool exact = std::equal(truth.begin(), truth.end(), search(queries).begin(),
                                    [](const auto& a, const auto& b) { return a.row == b.row; });
      for ([[maybe_unused]] auto iteration : state) search(queries);
      state.counters["exact"] = exact ? 1 : 0;
    });
  }

 private:
  std::vector<compute::Neighbor> search(const compute::Matrix& queries) {
    return quantized_ ? quantized_->search(*queue_, queries, kTop) : queue_->search(rows_, queries, kTop);
  }

  std::shared_ptr<compute::Device> device_;
  std::unique_ptr<compute::Queue> queue_;
  std::vector<float> values_;
  compute::Scratch room_;
  compute::Matrix rows_;
  std::shared_ptr<const compute::QuantizedIndex> quantized_;
};

}  // namespace
}  // namespace mien

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 4) mien::fail("give a device, a number of rows, and cases");
  mien::Haystack haystack(argv[1], std::stoi(argv[2]));
  for (const char* text : std::span(argv, argc).subspan(3)) {
    int threads = 0;
    int queries = 0;
    if (!(std::istringstream(text) >> threads >> queries)) mien::fail("'{}' is not a case", text);
    const auto time_case = [=, &haystack](benchmark::State& state) {
      haystack.time(state, threads, queries);
    };
    benchmark::RegisterBenchmark(text, time_case)->UseRealTime()->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_search: " << error.what() << '\n';
  return 2;
}
