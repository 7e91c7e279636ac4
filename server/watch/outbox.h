#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "log.h"
#include "watch/event_json.h"

namespace mien::server {

/// The events that wait for one receiver. Any thread adds them, and one thread sends them in order.
class Outbox {
 public:
  using Item = std::shared_ptr<const WatchReport>;

  /// `receiver` is for messages.
  Outbox(std::string receiver, Log& log) : receiver_(std::move(receiver)), log_(log) {}

  /// Never waits for the sender. If too many events wait, the oldest is dropped.
  void add(Item item);

  // The rest is for the sender.
  /// The oldest event, which stays until it is removed; null if there is none.
  Item oldest();
  void remove(const Item& item);
  /// Returns at a stop too.
  void wait_for_event(const std::stop_token& stop);
  /// After a stop, true for a moment longer while events wait.
  bool should_go_on(const std::stop_token& stop);
  /// Tells the user unless the cause is the same as last time, and pauses before the next try.
  void note_failure(const std::string& cause, const std::stop_token& stop);
  void note_success();
  /// Tells the user of the events that were never sent.
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  std::string receiver_;
  Log& log_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Item> items_;
  bool is_dropping_ = false;
  // For the sender alone.
  std::string failure_;
  std::chrono::milliseconds pause_{};
  std::optional<Clock::time_point> deadline_;
};

}  // namespace mien::server
