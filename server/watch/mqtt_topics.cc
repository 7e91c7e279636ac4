#include "watch/mqtt_topics.h"

#include <fmt/format.h>

#include <algorithm>

#include "mien/system.h"

namespace mien::server {
namespace {

using cli::Members;
using cli::Value;

MqttMessage availability(std::string topic, bool is_online) {
  return {std::move(topic), is_online ? "online" : "offline", true};
}

std::string people_json(const std::map<std::int64_t, std::string>& present) {
  std::vector<std::string> names;
  for (const auto& [visit, name] : present) {
    if (!name.empty()) names.push_back(name);
  }
  std::ranges::sort(names);
  return Value::object({{"count", Value::integer(std::ssize(present))},
                        {"names", Value::array(names, Value::text)},
                        {"strangers", Value::integer(std::ssize(present) - std::ssize(names))}})
      .json();
}

}  // namespace

std::string MqttTopics::topic(const std::string& camera, std::string_view leaf) const {
  return fmt::format("{}/{}/{}", prefix_, camera, leaf);
}

MqttMessage MqttTopics::status(bool is_online) const { return availability(prefix_ + "/status", is_online); }

MqttMessage MqttTopics::event(const WatchReport& report) const {
  Members members = report.members();
  members.emplace_back("event_type", Value::text(report.name()));  // Home Assistant's name for it.
  return {topic(report.event.camera, "event"), Value::object(members).json()};
}

MqttMessage MqttTopics::snapshot(const WatchEvent& event) const {
  return {topic(event.camera, "snapshot"), {event.jpeg.begin(), event.jpeg.end()}};
}

void MqttTopics::take_in(const WatchEvent& event) {
  using Kind = WatchEvent::Kind;
  CameraState& camera = cameras_[event.camera];
  if (event.kind == Kind::kConnected || event.kind == Kind::kLost) {
    camera.is_connected = event.kind == Kind::kConnected;
  } else if (event.kind == Kind::kLeft) {
    camera.present.erase(event.visit);
  } else {
    camera.present[event.visit] = event.identity ? event.identity->name : "";
  }
}

std::vector<MqttMessage> MqttTopics::state() const {
  std::vector<MqttMessage> messages;
  for (const auto& [name, camera] : cameras_) {
    for (MqttMessage& message : discovery(name)) messages.push_back(std::move(message));
    messages.push_back(availability(topic(name, "status"), camera.is_connected));
    messages.push_back({topic(name, "people"), people_json(camera.present)});
  }
  return messages;
}

std::vector<MqttMessage> MqttTopics::discovery(const std::string& camera) const {
  std::string device = prefix_ + '_' + camera;
  std::ranges::replace(device, '/', '_');
  const auto text = Value::text;
  std::vector<MqttMessage> messages;
  const auto add = [&](std::string_view component, std::string_view id, std::string_view name,
                       bool needs_camera, Members config) {
    std::vector<std::string> sources = {status(true).topic};
    if (needs_camera) sources.push_back(topic(camera, "status"));
    const auto source_value = [&](const std::string& source) {
      return Value::object({{"topic", text(source)}});
    };
    config.insert(config.end(),
                  {{"name", text(name)},
                   {"unique_id", text(fmt::format("{}_{}", device, id))},
                   {"availability", Value::array(sources, source_value)},
                   {"availability_mode", text("all")},
                   {"device", Value::object({{"identifiers", text(device)},
                                             {"name", text(camera)},
                                             {"model", text("mien watch")}})},
                   {"origin", Value::object({{"name", text("mien")}, {"sw_version", text(version())}})}});
    messages.push_back({fmt::format("homeassistant/{}/{}/{}/config", component, device, id),
                        Value::object(config).json(), true});
  };
  const Value people = text(topic(camera, "people"));
  add("event", "visitor", "Visitor", false,
      {{"state_topic", text(topic(camera, "event"))},
       {"event_types", Value::array(kWatchEventNames, text)},
       {"qos", Value::integer(1)}});
  // A state has at most 255 characters.
  add("sensor", "people", "People", true,
      {{"state_topic", people},
       {"json_attributes_topic", people},
       {"value_template", text("{{ ((value_json.names + ['stranger'] * value_json.strangers) | join(', "
                               "'))[:255] or 'nobody' }}")}});
  add("binary_sensor", "occupancy", "Occupancy", true,
      {{"state_topic", people},
       {"device_class", text("occupancy")},
       {"value_template", text("{{ 'ON' if value_json['count'] else 'OFF' }}")}});
  add("binary_sensor", "connection", "Connection", false,
      {{"state_topic", text(topic(camera, "status"))},
       {"device_class", text("connectivity")},
       {"entity_category", text("diagnostic")},
       {"payload_on", text("online")},
       {"payload_off", text("offline")}});
  add("image", "snapshot", "Snapshot", false,
      {{"image_topic", text(topic(camera, "snapshot"))}, {"content_type", text("image/jpeg")}});
  if (!has_snapshots_) messages.back().payload.clear();  // That removes the entity of an earlier run.
  return messages;
}

}  // namespace mien::server
