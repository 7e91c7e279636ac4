// Times the cascade detector, with grouping and eyes, on a picture that is already on the device.
//
//   mien_bench_cascades [Google Benchmark's flags] DEVICE THREADS PICTURE CASCADE...

#include <benchmark/benchmark.h>
#include <tbb/task_arena.h>

#include <iostream>

#include "base/error.h"
#include "engine/pictures/picture_reader.h"
#include "engine/runtime/detectors.h"
#include "open_device.h"

int main(int argc, char** argv) try {
  using namespace mien;
  benchmark::Initialize(&argc, argv);
  if (argc < 5) fail("usage: DEVICE THREADS PICTURE CASCADE...");
  const std::shared_ptr<compute::Device> device = bench::open_device(argv[1]);
  const Image image = PictureReader::decode(Picture::from_file(argv[3]));
  tbb::task_arena arena(std::stoi(argv[2]));
  compute::Workspace workspace{device->make_queue()};
  workspace.queue->set_threads(std::stoi(argv[2]));
  const compute::DeviceImage picture = {
      workspace.pictures.mirror(*workspace.queue, std::as_bytes(image.bytes())),
      {image.width(), image.height()}};

  for (const char* cascade : std::span(argv, argc).subspan(4)) {
    const std::shared_ptr<detect::Detector> detector = engine::make_detector({.detector = cascade}, *device);
    const auto time_cascade = [&, detector](benchmark::State& state) {
      arena.execute([&] {
        state.counters["faces"] = static_cast<double>(detector->detect(workspace, {&picture, 1})[0].size());
        for ([[maybe_unused]] auto iteration : state) detector->detect(workspace, {&picture, 1});
      });
    };
    benchmark::RegisterBenchmark(cascade, time_cascade)->UseRealTime()->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_cascades: " << error.what() << '\n';
  return 2;
}
