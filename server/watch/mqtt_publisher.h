#pragma once

#include <atomic>
#include <thread>

#include "watch/mqtt_topics.h"
#include "watch/outbox.h"

namespace mien::server {

/// Publishes events and the cameras' state on a thread of its own, which connects again for ever.
class MqttPublisher {
 public:
  MqttPublisher(BrokerAddress address, std::string client_id, bool has_snapshots, Log& log);

  void add(Outbox::Item item);

 private:
  void run(const std::stop_token& stop);
  /// Returns at a stop, and throws if the connection fails.
  void use(BrokerConnection& broker, const std::stop_token& stop);
  /// Publishes what differs from `published_`.
  void publish_state(BrokerConnection& broker);
  void publish_next(BrokerConnection& broker);

  BrokerAddress address_;
  std::string client_id_;
  Outbox outbox_;
  std::mutex mutex_;  // For the state in `topics_`.
  MqttTopics topics_;
  std::atomic<bool> has_changed_ = false;
  // For the thread alone.
  std::map<std::string, MqttMessage> published_;
  Outbox::Item in_flight_;
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

}  // namespace mien::server
