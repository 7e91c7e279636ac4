#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "watch/broker_address.h"

struct mosquitto;

namespace mien::server {

struct MqttMessage {
  std::string topic;
  std::string payload;
  bool is_retained = false;

  bool operator==(const MqttMessage&) const = default;
};

/// One connection to an MQTT broker, for one thread. Every call throws the cause once it has failed.
class BrokerConnection {
 public:
  /// Only begins to connect. The broker publishes `will` if the connection breaks.
  BrokerConnection(const BrokerAddress& address, const std::string& client_id, const MqttMessage& will);
  ~BrokerConnection() = default;
  BrokerConnection(const BrokerConnection&) = delete;
  BrokerConnection& operator=(const BrokerConnection&) = delete;

  bool is_open() const { return is_open_; }
  /// Whether the broker has confirmed every message.
  bool is_settled() const { return unconfirmed_ == 0; }

  void subscribe(const std::string& topic);
  void publish(const MqttMessage& message);
  /// Does the network's work, for which it waits a few milliseconds at most. Returns the messages that came.
  std::vector<MqttMessage> exchange();

 private:
  using Clock = std::chrono::steady_clock;

  void check(int status) const;

  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  Clock::time_point started_ = Clock::now();
  bool is_open_ = false;
  int unconfirmed_ = 0;
  std::string refusal_;  // The broker's or TLS's own words.
  std::vector<MqttMessage> received_;
};

}  // namespace mien::server
