// Tracking and blurring through the public API, on several threads.

#include <atomic>
#include <fstream>
#include <limits>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "base/file.h"
#include "engine/pictures/picture_reader.h"
#include "engine/runtime/runtime.h"
#include "mien/mien.h"
#include "support/files.h"
#include "support/videos.h"
#include "video/y4m.h"

namespace mien {
namespace {

/// A Y4M file of a face that drifts across small frames.
Video drifting_face(const std::filesystem::path& file, int frames) {
  constexpr Size kSize = {96, 96};
  const Image photo = PictureReader::decode(
      Picture::from_file(test::shared_folder() / "data/lfw/images/Abel_Pacheco/Abel_Pacheco_0001.jpg"));
  std::ofstream out(file);
  out << "YUV4MPEG2 W96 H96 F10:1 Cmono\n";
  for (int frame = 0; frame < frames; ++frame) {
    out << video::kY4mFrameLine;
    for (int y = 0; y < kSize.height; ++y) {
      for (int x = 0; x < kSize.width; ++x) out << photo.row(30 + 2 * y)[kRgb * (10 + frame + 2 * x) + 1];
    }
  }
  return {file};
}

EngineOptions with_threads(int threads) {
  return {.compute = {"cpu", threads}, .models = test::shared_folder() / "models"};
}

void add_numbers(const TrackedFrame& frame, std::vector<float>& numbers) {
  numbers.push_back(static_cast<float>(frame.index));
  for (const auto& [track, box, score, identity, attributes, liveness] : frame.faces)
    numbers.insert(numbers.end(), {static_cast<float>(track), box.x, box.y, box.width, box.height, score});
}

std::vector<float> numbers_of_tracks(const Video& video, const EngineOptions& options) {
  std::vector<float> numbers;
  const auto keep = [&](const TrackedFrame& frame) {
    add_numbers(frame, numbers);
    return true;
  };
  track_video(video, keep, {.detect_interval = 1}, {}, options);
  return numbers;
}

TEST(VideoThreads, BlurAsOneThreadDoes) {
  MIEN_NEEDS_SHARED_FOLDER();
  const test::TemporaryFolder folder;
  const Video video = drifting_face(folder / "in.y4m", 24);  // The second pass begins after 19.
  std::vector<std::int64_t> steps;
  std::int64_t last_total = 0;
  const auto note = [&](std::int64_t done, std::int64_t total) {
    steps.push_back(done);
    last_total = total;
  };
  EXPECT_EQ(blur_video(video, folder / "one.y4m", {}, with_threads(1)).tracks, 1);
  blur_video(video, folder / "all.y4m", {.progress = note}, with_threads(0));
  EXPECT_TRUE(read_file(folder / "one.y4m", 1 << 20) == read_file(folder / "all.y4m", 1 << 20));
  EXPECT_EQ(last_total, 48);
  ASSERT_EQ(steps.size(), 48U);
  for (std::size_t i = 0; i < steps.size(); ++i) EXPECT_EQ(steps[i], i + 1);
}

TEST(ConcurrentVideos, AreTrackedAsEachIsAlone) {
  MIEN_NEEDS_SHARED_FOLDER();
  const test::TemporaryFolder folder;
  const std::vector<Video> videos = {drifting_face(folder / "a.y4m", 8),
                                     {folder / "gone.y4m"},
                                     drifting_face(folder / "b.y4m", 5),
                                     drifting_face(folder / "c.y4m", 8)};
  std::vector<std::vector<float>> numbers(videos.size());
  const auto keep = [&](const TrackedVideo& video, const TrackedFrame& frame) {
    add_numbers(frame, numbers[video.index]);
    return video.index != 3 || frame.index < 2;
  };
  const std::vector results = track_videos(videos, keep, {.detect_interval = 1}, {}, with_threads(0));
  EXPECT_EQ(numbers[0].size(), 8U * 7);
  for (const int index : {0, 2}) EXPECT_EQ(numbers[index], numbers_of_tracks(videos[index], with_threads(1)));
  EXPECT_EQ(std::pair(results[1].error, results[1].error_kind),
            std::pair(std::string("there is no such file"), Error::Kind::kNotFound));
  EXPECT_EQ(results[3].summary.frames, 3);

  const auto refuse = [](const TrackedVideo& /*video*/, const TrackedFrame& /*frame*/) -> bool {
    throw Error("enough");
  };
  EXPECT_THAT([&] { track_videos(videos, refuse, {}, {}, with_threads(0)); }, test::FailsWith("enough"));
}

/// Stands for a GPU on which only the first queue, which is the tracker's, can have much memory.
class CrampedGpu final : public compute::Device {
 public:
  std::string description() const override { return "cramped"; }
  compute::BatchLimits batch_limits() const override { return {.batch_pixels = 1 << 20, .queues = 2}; }
  std::shared_ptr<const compute::Executable> compile(graph::Program program,
                                                     Precision precision) const override {
    return cpu_->compile(std::move(program), precision);
  }
  std::unique_ptr<compute::CascadeScanner> prepare_cascade(const compute::Cascade& cascade) const override {
    return cpu_->prepare_cascade(cascade);
  }
  std::unique_ptr<compute::Queue> make_queue() const override {
    return std::make_unique<Queue>(cpu_->make_queue(), queues_++ == 0 ? nullptr : this);
  }

  mutable std::atomic<int> allocations_left = 0;
  int refusals = std::numeric_limits<int>::max();  ///< After so many, there is room again.

 private:
  class Queue final : public reference::Queue {
   public:
    Queue(std::unique_ptr<compute::Queue> fast, const CrampedGpu* limiter)
        : fast_(std::move(fast)), limiter_(limiter) {}

    bool reads_host_memory() const override { return false; }
    compute::Buffer allocate(std::size_t bytes) override {
      const int left = limiter_ != nullptr ? --limiter_->allocations_left : 0;
      if (left < 0 && -left <= limiter_->refusals) throw compute::OutOfMemory("no room");
      return fast_->allocate(bytes);
    }
    void run(const compute::Executable& executable, int samples, compute::Address input,
             compute::Address outputs) override {
      fast_->run(executable, samples, input, outputs);
    }

   private:
    std::unique_ptr<compute::Queue> fast_;
    const CrampedGpu* limiter_;
  };

  std::shared_ptr<compute::Device> cpu_ = cpu::open_device();
  mutable std::atomic<int> queues_ = 0;
};

TEST(VideoThreads, LeaveFramesToTheTrackerWhenTheDevicesMemoryRunsShort) {
  MIEN_NEEDS_SHARED_FOLDER();
  const test::TemporaryFolder folder;
  const Video video = drifting_face(folder / "in.y4m", 8);
  const auto track_with = [&](int allocations, bool runs_short) {
    const auto device = std::make_shared<CrampedGpu>();
    device->allocations_left = allocations;
    EngineOptions options = with_threads(0);
    options.session = Session(std::make_shared<Session::State>(options.compute, device));
    std::vector<float> numbers = numbers_of_tracks(video, options);
    EXPECT_EQ(device->allocations_left < 0, runs_short);
    return numbers;
  };
  const std::vector<float> expected = track_with(1000, false);
  EXPECT_EQ(expected.size(), 8U * 7);
  for (const int allocations : {0, 1, 9}) EXPECT_EQ(track_with(allocations, true), expected);
}

TEST(VideoThreads, IndexFewerAtOnceWhenTheDevicesMemoryRunsShort) {
  MIEN_NEEDS_SHARED_FOLDER();
  const test::TemporaryFolder folder;
  std::vector<std::filesystem::path> videos;
  for (const int frames : {8, 7, 6}) {
    videos.push_back(folder / fmt::format("{}.mkv", frames));
    test::run_ffmpeg(fmt::format("-i {} -c:v ffv1", drifting_face(folder / "in.y4m", frames).name),
                     videos.back());
  }
  const auto ends_after = [&](int refusals) {
    const auto device = std::make_shared<CrampedGpu>();
    device->refusals = refusals;
    EngineOptions options = with_threads(2);
    options.session = Session(std::make_shared<Session::State>(options.compute, device));
    std::vector<double> ends;
    const auto keep = [&](const std::string& /*file*/, const Photo& photo) {
      for (const Face& face : photo.faces) ends.push_back(face.scene.value_or(Scene()).end);
    };
    Collection::open_or_create(folder / fmt::format("{}.db", refusals), options)
        .index(videos, {}, keep, {}, {.videos = true});
    EXPECT_LT(device->allocations_left, -refusals);
    return ends;
  };
  const std::vector<double> expected = ends_after(0);
  EXPECT_EQ(expected.size(), videos.size());
  EXPECT_EQ(ends_after(1), expected);
}

}  // namespace
}  // namespace mien
