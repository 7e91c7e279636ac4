#pragma once

#include <map>
#include <mutex>

#include "http/message.h"

namespace mien::server {

/// Server-sent events that each tell a present state. Only the latest of each name is kept, so a slow reader
/// costs no memory. Threads may share it.
class Events {
 public:
  void publish(const std::string& name, const Value& data);
  /// Whether there is news since the last call, for which the server's streams must be woken.
  bool take_news();

  /// A response that begins with the latest of each name. It must not outlive this.
  Response subscribe();

 private:
  struct Event {
    std::uint64_t number = 0;
    std::string text;
  };

  std::mutex mutex_;
  std::map<std::string, Event> latest_;
  std::uint64_t count_ = 0;
  std::uint64_t count_when_taken_ = 0;
};

}  // namespace mien::server
