#pragma once

#include <chrono>
#include <mutex>

#include "http/events.h"

namespace mien::server {

/// The state and progress of a long job, which it publishes as an event. Threads may share it.
class JobStatus {
 public:
  JobStatus(Events& events, std::string event_name);

  /// Starts the progress anew. `details` go with the state until the next call; their keys must be literals.
  void set(std::string state, Members details = {});
  /// `total` is 0 if it is not known.
  void set_progress(std::int64_t done, std::int64_t total);

  std::string state() const;
  Value value() const;

 private:
  using Clock = std::chrono::steady_clock;

  void publish(std::int64_t done, std::int64_t total);

  Events& events_;
  std::string event_name_;
  mutable std::mutex mutex_;
  std::string state_;
  Members details_;
  Clock::time_point started_;
  Value value_;
};

}  // namespace mien::server
