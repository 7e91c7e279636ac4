#include "api/video/frame_feed.h"

#include "api/video/frame_workers.h"
#include "base/error.h"
#include "engine/pipeline/frame_reader.h"

namespace mien::engine {
namespace {

/// A frame that waited for a batch would be late, so the tracker does all the work itself.
class LiveFeed final : public FrameFeed {
 public:
  LiveFeed(video::Source& source, FeedOptions options)
      : options_(std::move(options)), frames_(source, options_.dropping) {}

  track::PreparedFrame* next() override {
    return with_context(options_.name, [&] { return frames_.read(current_.frame); }) ? &current_ : nullptr;
  }

 private:
  FeedOptions options_;
  video::ReadAhead frames_;
  track::PreparedFrame current_;
};

class RecordedFeed final : public FrameFeed {
 public:
  RecordedFeed(video::Source& source, const VideoTracker& tracker, FeedOptions options)
      : models_(tracker.models()),
        options_(std::move(options)),
        reader_(source, decoding_queue(tracker.pool().device()), options_.needs_bytes),
        workers_(tracker, source.info().format),
        ring_(workers_.shape(),
              [this](int worker, std::span<Slot* const> batch) { prepare(worker, batch); }) {}
  ~RecordedFeed() override {
    ring_.cancel();
    if (!has_ended_) reader_.interrupt();
  }
  RecordedFeed(const RecordedFeed&) = delete;
  RecordedFeed& operator=(const RecordedFeed&) = delete;

  track::PreparedFrame* next() override {
    Slot* slot = ring_.take();
    has_ended_ = slot == nullptr;
    const std::string notice = has_ended_ ? reader_.take_notice() : slot->notice;
    if (!notice.empty()) models_.notice(fmt::format("{}: {}", options_.name, notice));
    return has_ended_ ? nullptr : &slot->prepared;
  }

  int busy_threads() const override { return workers_.threads_for(static_cast<int>(ring_.unfinished())); }

 private:
  struct Slot {
    track::PreparedFrame prepared;
    std::string notice;  // For the caller's thread to give.
  };

  void read_all() {
    try {
      while (Slot* slot = ring_.next_free()) {
        if (!with_context(options_.name, [&] { return reader_.read(slot->prepared); })) break;
        slot->notice = reader_.take_notice();
        ring_.submit();
      }
      ring_.close();
    } catch (...) {
      ring_.close(std::current_exception());
    }
  }

  void prepare(int worker, std::span<Slot* const> batch) {
    const StopScope scope(stop_token_);
    std::vector<track::PreparedFrame*> frames;
    for (Slot* slot : batch) {
      if (slot->prepared.frame.index >= options_.first_frame) frames.push_back(&slot->prepared);
    }
    if (!frames.empty()) workers_.prepare(worker, frames);
  }

  const ModelSet& models_;
  FeedOptions options_;
  std::stop_token stop_token_ = thread_stop_token();  // The caller's, for the threads that work for it.
  bool has_ended_ = false;
  FrameReader reader_;
  FrameWorkers workers_;
  video::OrderedRing<Slot> ring_;
  std::jthread reading_{[this] { read_all(); }};
};

}  // namespace

std::unique_ptr<FrameFeed> open_feed(video::Source& source, const VideoTracker& tracker,
                                     FeedOptions options) {
  if (options.dropping == video::Dropping::kNever)
    return std::make_unique<RecordedFeed>(source, tracker, std::move(options));
  if (tracker.pool().device().batch_limits().decodes_video && source.is_compressed())
    tracker.models().notice(
        fmt::format("{}: ffmpeg decodes it, not the GPU, since it is live", options.name));
  return std::make_unique<LiveFeed>(source, std::move(options));
}

}  // namespace mien::engine
