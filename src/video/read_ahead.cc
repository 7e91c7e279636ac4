#include "video/read_ahead.h"

namespace mien::video {

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    if (!ended_) source_.interrupt();
  }
  changed_.notify_all();
  thread_.join();
}

bool ReadAhead::read(Frame& frame) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ || !ready_.empty(); });
  if (ready_.empty() && error_) std::rethrow_exception(error_);
  if (ready_.empty()) return false;
  spare_.push_back(std::exchange(frame, std::move(ready_.front())));
  ready_.pop_front();
  changed_.notify_all();
  return true;
}

void ReadAhead::run() {
  using Seconds = std::chrono::duration<double>;
  const std::size_t most = dropping_ == Dropping::kNever ? 4 : 2;
  std::chrono::time_point<std::chrono::steady_clock, Seconds> origin;
  std::exception_ptr error;
  try {
    for (Frame frame; source_.read(frame);) {
      std::unique_lock lock(mutex_);
      const auto has_room = [&] { return stopping_ || ready_.size() < most; };
      if (frame.index == 0) origin = std::chrono::steady_clock::now() - Seconds(frame.time);
      if (dropping_ == Dropping::kNever) changed_.wait(lock, has_room);
      if (dropping_ == Dropping::kWhenDue) changed_.wait_until(lock, origin + Seconds(frame.time), has_room);
      if (stopping_) return;
      if (ready_.size() == most) {
        spare_.push_back(std::move(ready_.front()));
        ready_.pop_front();
      }
      if (spare_.empty()) spare_.emplace_back();
      ready_.push_back(std::exchange(frame, std::move(spare_.back())));
      spare_.pop_back();
      changed_.notify_all();
    }
  } catch (...) {
    error = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  ended_ = true;
  error_ = error;
  changed_.notify_all();
}

}  // namespace mien::video
