#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/frame.h"

namespace mien::engine {

/// Seconds on a clock that is never set.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Wakes the thread that serves several feeds.
class Doorbell {
 public:
  void ring();
  /// Returns at once if it has rung since the last call.
  void wait_for(std::chrono::milliseconds longest);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_rung_ = false;
};

struct CameraFrame {
  Frame frame;  ///< Its time is when it came, by `steady_seconds`.
  float aspect = 1;
};

/// Reads a camera on a thread of its own, connects again whenever it fails, and keeps only the newest frame.
class CameraFeed {
 public:
  enum class State { kStarting, kConnected, kLost, kEnded };

  /// How the camera is doing.
  struct Status {
    State state = State::kStarting;
    std::string reason;  ///< Why it is lost, or why a file has ended early.
    double since = 0;    ///< By `steady_seconds`.
  };

  /// It rings `doorbell` for each frame and change.
  CameraFeed(std::string address, Doorbell& doorbell);

  /// The changes since the last call, in order.
  std::vector<Status> take_changes();
  /// Swaps the newest frame into `target`. Returns false if none has come since the last call.
  bool take_frame(CameraFrame& target);

 private:
  void run(const std::stop_token& stop);
  void play(std::chrono::seconds patience, const std::stop_token& stop);
  void change_to(State state, std::string reason = {});

  std::string address_;
  Doorbell& doorbell_;
  State state_ = State::kStarting;  // For the thread alone.
  std::mutex mutex_;
  std::vector<Status> changes_;
  CameraFrame newest_;
  bool has_frame_ = false;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace mien::engine
