// Several videos at once: each runs as it would alone, on a thread of its own.

#include <atomic>
#include <thread>

#include "api/video/tracker_impl.h"
#include "base/error.h"
#include "base/passwords.h"

namespace mien {
namespace {

using VideoSink = std::function<bool(const TrackedVideo&, const TrackedFrame&)>;

/// A camera, a stream or a pipe cannot wait for its turn.
bool cannot_wait(const Video& video) {
  std::error_code ignored;
  return video.frames.empty() &&
         (video.name == "-" || video::is_live(video.name) || std::filesystem::is_fifo(video.name, ignored));
}

class ConcurrentTracking {
 public:
  ConcurrentTracking(std::span<const Video> videos, const VideoSink& sink, const TrackerOptions& tracking,
                     const PlaybackOptions& playback, const EngineOptions& options)
      : videos_(videos),
        sink_(sink),
        playback_(playback),
        setup_(tracking, with_locked_notices(options)),
        progress_(videos.size()) {
    for (const Video& video : videos) results_.push_back({results_.size(), hide_password(video.name)});
  }

  std::vector<TrackedVideo> run() {
    constexpr int kMostFilesAtOnce = 8;  // The largest GPUs have as many decoders.
    std::vector<std::size_t> streams;
    for (std::size_t i = 0; i < videos_.size(); ++i)
      (cannot_wait(videos_[i]) ? streams : files_).push_back(i);
    const int lanes = static_cast<int>(std::min<std::size_t>(
        files_.size(), std::min(setup_.recognizer->models().runtime().threads(), kMostFilesAtOnce)));
    setup_.counts = {videos_.size(), lanes + static_cast<int>(streams.size())};
    {
      std::vector<std::jthread> threads;
      for (const std::size_t index : streams) threads.emplace_back([this, index] { track(index); });
      for (int lane = 0; lane < lanes; ++lane) threads.emplace_back([this] { track_files(); });
    }
    if (abort_) std::rethrow_exception(abort_);
    throw_if_stopped();
    return std::move(results_);
  }

 private:
  struct Progress {
    std::int64_t done = 0;
    std::int64_t total = 0;
  };

  EngineOptions with_locked_notices(EngineOptions options) {
    if (!options.notice) return options;
    options.notice = [this, notice = options.notice](const std::string& news) {
      const std::lock_guard lock(mutex_);
      notice(news);
    };
    return options;
  }

  void track_files() {
    for (std::size_t next = next_file_++; next < files_.size(); next = next_file_++) track(files_[next]);
  }

  void track(std::size_t index) {
    const StopScope scope(stop_token_);
    TrackedVideo& result = results_[index];
    const auto report = [&](const TrackedFrame& frame) {
      bool goes_on = true;
      call_back([&] { goes_on = !sink_ || sink_(result, frame); });
      return goes_on;
    };
    PlaybackOptions playback = playback_;
    playback.progress = [&](std::int64_t done, std::int64_t total) {
      call_back([&] { report_progress(index, {done, total}); });
    };
    try {
      call_back(throw_if_stopped);
      result.summary = engine::track_one_video(videos_[index], report, setup_, playback);
    } catch (const StreamLost& loss) {
      result.summary = loss.summary();
      set_error(result, loss);
    } catch (const Error& error) {
      set_error(result, error);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!abort_) abort_ = std::current_exception();
    }
  }

  static void set_error(TrackedVideo& result, const Error& error) {
    const std::string prefix = result.name + ": ";
    result.error = error.what();
    if (result.error.starts_with(prefix)) result.error.erase(0, prefix.size());
    result.error_kind = error.kind();
  }

  /// Runs the caller's code. Once that has thrown, every video ends at its next call.
  void call_back(const std::function<void()>& call) {
    const std::lock_guard lock(mutex_);
    if (abort_) fail("the work was stopped");
    try {
      call();
    } catch (...) {
      abort_ = std::current_exception();
      throw;
    }
  }

  void report_progress(std::size_t index, const Progress& now) {
    const Progress before = std::exchange(progress_[index], now);
    sum_ = {sum_.done + now.done - before.done, sum_.total + now.total - before.total};
    started_ += before.done == 0 ? 1 : 0;
    // Those that have not started are taken to be as long as the others.
    if (playback_.progress) playback_.progress(sum_.done, sum_.total * std::ssize(videos_) / started_);
  }

  std::span<const Video> videos_;
  const VideoSink& sink_;
  const PlaybackOptions& playback_;
  std::stop_token stop_token_ = thread_stop_token();  // The caller's, for the threads that work for it.
  std::mutex mutex_;                                  // For the caller's code, the progress and `abort_`.
  engine::TrackingSetup setup_;
  std::vector<TrackedVideo> results_;
  std::vector<std::size_t> files_;
  std::atomic<std::size_t> next_file_ = 0;
  std::vector<Progress> progress_;
  Progress sum_;
  std::int64_t started_ = 0;
  std::exception_ptr abort_;
};

}  // namespace

std::vector<TrackedVideo> track_videos(std::span<const Video> videos, const VideoSink& sink,
                                       const TrackerOptions& tracking, const PlaybackOptions& playback,
                                       const EngineOptions& options) {
  if (!playback.output.empty() || !playback.mot.empty() || playback.window)
    fail("an output, a MOT file or a window is for one video; track each by itself");
  engine::check_playback(playback);
  const auto is_standard_input = [](const Video& video) { return video.frames.empty() && video.name == "-"; };
  if (std::ranges::count_if(videos, is_standard_input) > 1)
    fail("standard input can be only one of the videos");
  return ConcurrentTracking(videos, sink, tracking, playback, options).run();
}

}  // namespace mien
