#include "watch/mqtt_publisher.h"

#include <utility>

#include "base/error.h"

namespace mien::server {

MqttPublisher::MqttPublisher(BrokerAddress address, std::string client_id, bool has_snapshots, Log& log)
    : address_(std::move(address)),
      client_id_(std::move(client_id)),
      outbox_("the MQTT broker", log),
      topics_(address_.prefix, has_snapshots) {}

void MqttPublisher::add(Outbox::Item item) {
  const std::lock_guard lock(mutex_);
  topics_.take_in(item->event);
  has_changed_ = true;
  outbox_.add(std::move(item));
}

void MqttPublisher::run(const std::stop_token& stop) {
  while (outbox_.should_go_on(stop)) {
    try {
      // A stop just closes the connection, so the will tells of that too.
      BrokerConnection broker(address_, client_id_, topics_.status(false));
      use(broker, stop);
    } catch (const Error& error) {
      outbox_.note_failure(error.what(), stop);
    }
  }
  outbox_.close();
}

void MqttPublisher::use(BrokerConnection& broker, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kTimeToSubscribe{2};
  while (!broker.is_open()) {
    if (!outbox_.should_go_on(stop)) return;
    broker.exchange();
  }
  const MqttMessage online = topics_.status(true);
  broker.publish(online);
  broker.subscribe(online.topic);
  broker.subscribe(MqttTopics::kHomeAssistantStatus);
  in_flight_ = nullptr;
  published_.clear();
  has_changed_ = true;
  // Home Assistant subscribes to a state only once it has read its discovery, and so may miss it at first.
  Clock::time_point repeat_at = Clock::time_point::max();
  while (outbox_.should_go_on(stop)) {
    const std::size_t known_topics = published_.size();
    if (broker.is_settled()) publish_next(broker);
    if (published_.size() > known_topics) repeat_at = Clock::now() + kTimeToSubscribe;
    for (const MqttMessage& message : broker.exchange()) {
      // The will of an earlier run can come late.
      if (message.topic == online.topic && message.payload != online.payload) broker.publish(online);
      if (message.topic != online.topic && message.payload == "online") {
        published_.clear();
        has_changed_ = true;
      }
    }
    if (Clock::now() >= repeat_at) {
      repeat_at = Clock::time_point::max();
      for (const auto& [topic, message] : published_) {
        if (!message.is_retained) broker.publish(message);
      }
    }
  }
}

void MqttPublisher::publish_state(BrokerConnection& broker) {
  std::unique_lock lock(mutex_);
  const std::vector<MqttMessage> state = topics_.state();
  lock.unlock();
  for (const MqttMessage& message : state) {
    if (std::exchange(published_[message.topic], message) != message) broker.publish(message);
  }
}

/// One event at a time, after all else is confirmed, so that a broken connection leaves at most one in doubt.
void MqttPublisher::publish_next(BrokerConnection& broker) {
  outbox_.note_success();
  if (const Outbox::Item done = std::exchange(in_flight_, nullptr)) {
    outbox_.remove(done);
    // Last, so that a picture that the broker refuses holds no event back.
    if (!done->event.jpeg.empty()) broker.publish(topics_.snapshot(done->event));
  }
  const Outbox::Item next = outbox_.oldest();
  if (has_changed_.exchange(false)) publish_state(broker);
  if (!next || !broker.is_settled()) return;
  broker.publish(topics_.event(*next));
  in_flight_ = next;
}

}  // namespace mien::server
