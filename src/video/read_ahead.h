#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "video/source.h"

namespace mien::video {

/// Reads a few frames ahead on a thread. A live source is never made to wait: its oldest frame is dropped.
class ReadAhead {
 public:
  ReadAhead(Source& source, bool live) : source_(source), live_(live) {}
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  /// As Source::read. An error comes after the frames before it.
  bool read(Frame& frame);

 private:
  void run();

  Source& source_;
  bool live_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Frame> ready_;
  Frame spare_;
  bool ended_ = false;
  bool stopping_ = false;
  std::exception_ptr error_;
  std::thread thread_{[this] { run(); }};
};

}  // namespace mien::video
