#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "video/source.h"

namespace mien::video {

/// When the oldest frame gives way to a new one.
enum class Dropping {
  kNever,
  kWhenDue,  ///< Once the new one's time has come: an address may serve a file faster than it plays.
  kAtOnce,
};

/// Reads a few frames ahead on a thread.
class ReadAhead {
 public:
  ReadAhead(Source& source, Dropping dropping) : source_(source), dropping_(dropping) {}
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  /// As Source::read. An error comes after the frames before it.
  bool read(Frame& frame);

 private:
  void run();

  Source& source_;
  Dropping dropping_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Frame> ready_;
  std::vector<Frame> spare_;  // Their memory serves later frames.
  bool ended_ = false;
  bool stopping_ = false;
  std::exception_ptr error_;
  std::thread thread_{[this] { run(); }};
};

}  // namespace mien::video
