#include "http/events.h"

#include <chrono>

namespace mien::server {

void Events::publish(const std::string& name, const Value& data) {
  const std::lock_guard lock(mutex_);
  latest_[name] = {++count_, fmt::format("event: {}\ndata: {}\n\n", name, data.json())};
}

bool Events::take_news() {
  const std::lock_guard lock(mutex_);
  return std::exchange(count_when_taken_, count_) != count_;
}

Response Events::subscribe() {
  using Clock = std::chrono::steady_clock;
  const auto next = [this, seen = std::uint64_t{0}, last_sent = Clock::time_point()]() mutable {
    // A comment keeps proxies from closing the stream, and shows when its reader has gone.
    constexpr std::chrono::seconds kLongestSilence{2};
    const std::lock_guard lock(mutex_);
    std::string text;
    for (const auto& [name, event] : latest_) text += event.number > seen ? event.text : "";
    seen = count_;
    if (text.empty() && Clock::now() - last_sent > kLongestSilence) text = ":\n\n";
    if (!text.empty()) last_sent = Clock::now();
    return std::optional(text);
  };
  return {.type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}, .stream = next};
}

}  // namespace mien::server
