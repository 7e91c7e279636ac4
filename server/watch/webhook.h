#pragma once

#include <thread>

#include "watch/outbox.h"

namespace mien::server {

/// Posts events as JSON, on a thread of its own. No message shows the address, whose path is often a secret.
class Webhook {
 public:
  /// The address has passed `check_address`.
  Webhook(std::string address, Log& log) : address_(std::move(address)), log_(log) {}

  void add(Outbox::Item item) { outbox_.add(std::move(item)); }

 private:
  void run(const std::stop_token& stop);
  /// Throws if the event should be sent again.
  void send(const WatchReport& report);

  std::string address_;
  Log& log_;
  Outbox outbox_{"the webhook", log_};
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace mien::server
