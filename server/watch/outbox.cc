#include "watch/outbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "text.h"

namespace mien::server {

void Outbox::add(Item item) {
  constexpr std::size_t kMostEvents = 1000;
  const std::lock_guard lock(mutex_);
  if (items_.empty()) is_dropping_ = false;
  if (items_.size() == kMostEvents) {
    items_.pop_front();
    if (!std::exchange(is_dropping_, true))
      log_.error(fmt::format("{} events wait for {}, so the oldest are dropped", kMostEvents, receiver_));
  }
  items_.push_back(std::move(item));
  changed_.notify_one();
}

Outbox::Item Outbox::oldest() {
  const std::lock_guard lock(mutex_);
  return items_.empty() ? nullptr : items_.front();
}

void Outbox::remove(const Item& item) {
  const std::lock_guard lock(mutex_);
  if (!items_.empty() && items_.front() == item) items_.pop_front();
}

void Outbox::wait_for_event(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return !items_.empty(); });
}

bool Outbox::should_go_on(const std::stop_token& stop) {
  constexpr std::chrono::seconds kGrace{3};
  if (!stop.stop_requested()) return true;
  if (!deadline_) deadline_ = Clock::now() + kGrace;
  return oldest() && Clock::now() < *deadline_;
}

void Outbox::note_failure(const std::string& cause, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kFirstPause{100};
  constexpr std::chrono::milliseconds kLongestPause{2000};
  if (std::exchange(failure_, cause) != cause)
    log_.error(fmt::format("{} cannot be reached, and is tried again: {}", receiver_, cause));
  if (stop.stop_requested()) deadline_ = Clock::now();  // That was the last try.
  pause_ = std::clamp(pause_ * 5 / 4, kFirstPause, kLongestPause);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, pause_, [] { return false; });
}

void Outbox::note_success() {
  pause_ = {};
  if (!std::exchange(failure_, {}).empty()) log_.notice(receiver_ + " is back");
}

void Outbox::close() {
  const std::lock_guard lock(mutex_);
  if (!items_.empty())
    log_.error(fmt::format("{} never reached {}", cli::counted(items_.size(), "event", "events"), receiver_));
}

}  // namespace mien::server
