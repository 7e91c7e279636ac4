// Times the tracker on frames in the host's memory.
//
//   mien_bench_tracking DEVICE THREADS VIDEO [X Y WIDTH HEIGHT]
//     Prints frames a second, detections, and the mean number of faces. The box is a start box.
//   mien_bench_tracking DEVICE THREADS VIDEO FACES
//     Prints the milliseconds of one filter step of 1,024 particles of 128x128 for each face, on the device.

#include <iostream>

#include "api/video/tracker_impl.h"
#include "api/video/video_recognizer.h"
#include "base/error.h"
#include "clock.h"

namespace mien::bench {
namespace {

void time_tracker(std::span<const Frame> frames, const TrackerOptions& tracking,
                  const EngineOptions& options) {
  engine::TrackerImpl tracker(tracking, options);

  tracker.prepare({frames[0].format});
  double faces = 0;
  const double start = monotonic_seconds();
  for (const Frame& frame : frames) faces += static_cast<double>(tracker.step(frame).size());
  const auto count = static_cast<double>(frames.size());
  std::cout << count / (monotonic_seconds() - start) << ' ' << tracker.detections() << ' ' << faces / count
            << '\n';
}

void time_filter(const Frame& frame, int faces, const EngineOptions& options) {
  constexpr int kSteps = 200;
  engine::Runtime runtime(options.compute);
  const std::shared_ptr<compute::Workspace> workspace = runtime.device_for(0).acquire(runtime.threads());
  compute::Queue& queue = *workspace->queue;
  const compute::DeviceFrame on_device = {
      workspace->pictures.mirror(queue, std::as_bytes(std::span(frame.bytes))), frame.format};
  const compute::Address states = workspace->inputs.reserve(queue, faces * sizeof(compute::FilterState));
  const compute::FilterSettings settings = track::filter_settings({.particles = 1024});
  std::vector<compute::FilterJob> jobs(faces);
  for (int i = 0; i < faces; ++i) {
    const auto [row, column] = std::div(i, 8);
    jobs[i].state = states + i * sizeof(compute::FilterState);
    jobs[i].box = {static_cast<float>(56 + 240 * column), static_cast<float>(70 + 270 * row % 1080), 128,
                   128};
  }
  double start = 0;
  runtime.execute([&] {
    for (int step = -3; step < kSteps; ++step) {
      if (step == 0) start = monotonic_seconds();
      queue.video().filter(on_device, jobs, settings);
      for (compute::FilterJob& job : jobs)
        job = {compute::FilterJob::Kind::kAdvance, job.state, job.box, job.stream + 1, 0.01F};
    }
  });
  std::cout << 1e3 * (monotonic_seconds() - start) / kSteps << '\n';
}

}  // namespace
}  // namespace mien::bench

int main(int argc, char** argv) try {
  using namespace mien;
  if (argc != 4 && argc != 5 && argc != 8) fail("usage: DEVICE THREADS VIDEO [FACES | X Y WIDTH HEIGHT]");
  const EngineOptions options = {{argv[1], std::stoi(argv[2])}};
  const std::unique_ptr<video::Source> source = engine::open_video({argv[3]}, /*for_display=*/false);
  std::vector<Frame> frames;
  for (Frame frame; (argc != 5 || frames.empty()) && source->read(frame);) frames.push_back(frame);
  TrackerOptions tracking;
  if (argc == 8)
    tracking.start_box = {std::stof(argv[4]), std::stof(argv[5]), std::stof(argv[6]), std::stof(argv[7])};
  if (argc == 5) bench::time_filter(frames[0], std::stoi(argv[4]), options);
  if (argc != 5) bench::time_tracker(frames, tracking, options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_tracking: " << error.what() << '\n';
  return 2;
}
