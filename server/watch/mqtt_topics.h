#pragma once

// What goes under which topic, and how Home Assistant's discovery learns that. Nothing that names or shows a
// person is retained, so that the broker holds nothing to erase when someone is forgotten.

#include <map>
#include <string>
#include <vector>

#include "watch/broker_connection.h"
#include "watch/event_json.h"

namespace mien::server {

class MqttTopics {
 public:
  /// Home Assistant publishes "online" here when it starts.
  static constexpr const char* kHomeAssistantStatus = "homeassistant/status";

  MqttTopics(std::string prefix, bool has_snapshots)
      : prefix_(std::move(prefix)), has_snapshots_(has_snapshots) {}

  // These three depend on no earlier event.
  MqttMessage status(bool is_online) const;
  MqttMessage event(const WatchReport& report) const;
  MqttMessage snapshot(const WatchEvent& event) const;

  void take_in(const WatchEvent& event);
  /// The discovery and the state of each camera, after the events so far.
  std::vector<MqttMessage> state() const;

 private:
  struct CameraState {
    bool is_connected = false;
    std::map<std::int64_t, std::string> present;  ///< The name of each visit; empty for a stranger.
  };

  std::string topic(const std::string& camera, std::string_view leaf) const;
  std::vector<MqttMessage> discovery(const std::string& camera) const;

  std::string prefix_;
  bool has_snapshots_;
  std::map<std::string, CameraState> cameras_;
};

}  // namespace mien::server
