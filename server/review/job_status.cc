#include "review/job_status.h"

#include <algorithm>

namespace mien::server {

JobStatus::JobStatus(Events& events, std::string event_name)
    : events_(events), event_name_(std::move(event_name)) {}

void JobStatus::set(std::string state, Members details) {
  const std::lock_guard lock(mutex_);
  state_ = std::move(state);
  details_ = std::move(details);
  started_ = Clock::now();
  publish(0, 0);
}

void JobStatus::set_progress(std::int64_t done, std::int64_t total) {
  const std::lock_guard lock(mutex_);
  publish(total > 0 ? std::min(done, total) : done, total);
}

std::string JobStatus::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

Value JobStatus::value() const {
  const std::lock_guard lock(mutex_);
  return value_;
}

void JobStatus::publish(std::int64_t done, std::int64_t total) {
  constexpr double kSecondsForAnEstimate = 3;
  const double seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  Value seconds_left;
  if (done > 0 && total > 0 && seconds >= kSecondsForAnEstimate)
    seconds_left = Value::rounded(seconds * static_cast<double>(total - done) / static_cast<double>(done), 0);
  Members members = {{"state", Value::text(state_)},
                     {"done", Value::integer(done)},
                     {"total", Value::integer(total)},
                     {"seconds_left", seconds_left}};
  members.insert(members.end(), details_.begin(), details_.end());
  value_ = Value::object(members);
  events_.publish(event_name_, value_);
}

}  // namespace mien::server
