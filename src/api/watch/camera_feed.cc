#include "api/watch/camera_feed.h"

#include <algorithm>
#include <utility>

#include "video/camera.h"

namespace mien::engine {

void Doorbell::ring() {
  const std::lock_guard lock(mutex_);
  has_rung_ = true;
  changed_.notify_one();
}

void Doorbell::wait_for(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest, [this] { return has_rung_; });
  has_rung_ = false;
}

CameraFeed::CameraFeed(std::string address, Doorbell& doorbell)
    : address_(std::move(address)), doorbell_(doorbell) {}

std::vector<CameraFeed::Status> CameraFeed::take_changes() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changes_, {});
}

bool CameraFeed::take_frame(CameraFrame& target) {
  const std::lock_guard lock(mutex_);
  if (has_frame_) std::swap(target, newest_);
  return std::exchange(has_frame_, false);
}

void CameraFeed::run(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  constexpr std::chrono::milliseconds kFirstPause = 500ms;
  constexpr std::chrono::milliseconds kLongestPause = 5s;
  constexpr std::chrono::seconds kPatience = 10s;
  constexpr std::chrono::seconds kPatienceForAKeyFrame = 30s;
  std::chrono::milliseconds pause = kFirstPause;
  std::chrono::seconds patience = kPatience;
  while (!stop.stop_requested()) {
    const auto start = std::chrono::steady_clock::now();
    std::string failure;
    try {
      play(patience, stop);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    if (video::is_recording(address_)) return change_to(State::kEnded, failure);

    const bool has_lasted = std::chrono::steady_clock::now() - start >= kPatience;
    // Some cameras send a key frame only seldom, and nothing can be decoded before it.
    patience = has_lasted && state_ != State::kConnected ? kPatienceForAKeyFrame : kPatience;
    pause = has_lasted ? kFirstPause : std::min(pause * 5 / 4, kLongestPause);
    change_to(State::kLost, failure);
    std::unique_lock lock(mutex_);
    std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
  }
}

void CameraFeed::play(std::chrono::seconds patience, const std::stop_token& stop) {
  video::CameraConnection connection(address_, patience, stop);
  CameraFrame next;
  while (connection.read(next.frame)) {
    next.frame.time = steady_seconds();
    next.aspect = static_cast<float>(connection.aspect());
    change_to(State::kConnected);
    {
      const std::lock_guard lock(mutex_);
      std::swap(next, newest_);
      has_frame_ = true;
    }
    doorbell_.ring();
  }
}

void CameraFeed::change_to(State state, std::string reason) {
  if (std::exchange(state_, state) == state) return;
  const std::lock_guard lock(mutex_);
  changes_.push_back({state, std::move(reason), steady_seconds()});
  doorbell_.ring();
}

}  // namespace mien::engine
