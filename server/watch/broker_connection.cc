#include "watch/broker_connection.h"

#include <mosquitto.h>
#include <poll.h>

#include <utility>

#include "base/error.h"

namespace mien::server {
namespace {

constexpr int kAtLeastOnce = 1;

mosquitto* new_client(const std::string& id, void* owner) {
  [[maybe_unused]] static const int once = mosquitto_lib_init();
  mosquitto* client = mosquitto_new(id.c_str(), /*clean_session=*/true, owner);
  if (client == nullptr) fail(kResource, "{}", errno_message());
  return client;
}

}  // namespace

BrokerConnection::BrokerConnection(const BrokerAddress& address, const std::string& client_id,
                                   const MqttMessage& will)
    : client_(new_client(client_id, this), mosquitto_destroy) {
  constexpr int kKeepAliveSeconds = 15;
  mosquitto* client = client_.get();
  mosquitto_connect_callback_set(client, [](mosquitto* /*client*/, void* owner, int answer) {
    auto& self = *static_cast<BrokerConnection*>(owner);
    self.is_open_ = answer == 0;
    self.refusal_ = self.is_open_ ? "" : mosquitto_connack_string(answer);
  });
  mosquitto_publish_callback_set(client, [](mosquitto* /*client*/, void* owner, int /*message*/) {
    --static_cast<BrokerConnection*>(owner)->unconfirmed_;
  });
  mosquitto_message_callback_set(
      client, [](mosquitto* /*client*/, void* owner, const mosquitto_message* message) {
        const char* payload = static_cast<const char*>(message->payload);
        static_cast<BrokerConnection*>(owner)->received_.push_back(
            {message->topic, {payload, payload + message->payloadlen}, message->retain});
      });
  mosquitto_log_callback_set(client, [](mosquitto* /*client*/, void* owner, int level, const char* text) {
    std::string& refusal = static_cast<BrokerConnection*>(owner)->refusal_;
    if (level == MOSQ_LOG_ERR && refusal.empty()) refusal = text;
  });
  check(mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1));
  if (address.uses_tls) check(mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1));
  if (!address.user.empty())
    check(mosquitto_username_pw_set(client, address.user.c_str(),
                                    address.password ? address.password->c_str() : nullptr));
  check(mosquitto_will_set(client, will.topic.c_str(), static_cast<int>(will.payload.size()),
                           will.payload.data(), kAtLeastOnce, will.is_retained));
  check(mosquitto_connect_async(client, address.host.c_str(), address.port, kKeepAliveSeconds));
}

void BrokerConnection::subscribe(const std::string& topic) {
  check(mosquitto_subscribe(client_.get(), nullptr, topic.c_str(), 0));
}

void BrokerConnection::publish(const MqttMessage& message) {
  ++unconfirmed_;
  check(mosquitto_publish(client_.get(), nullptr, message.topic.c_str(),
                          static_cast<int>(message.payload.size()), message.payload.data(), kAtLeastOnce,
                          message.is_retained));
}

std::vector<MqttMessage> BrokerConnection::exchange() {
  constexpr int kMilliseconds = 20;
  constexpr std::chrono::seconds kTimeToConnect{10};
  check(mosquitto_loop(client_.get(), kMilliseconds, 1));
  // With TLS, libmosquitto 2.0.11 overlooks that the connection has failed.
  if (pollfd socket = {mosquitto_socket(client_.get())}; !is_open_ && poll(&socket, 1, 0) > 0)
    check(MOSQ_ERR_CONN_REFUSED);
  if (!is_open_ && Clock::now() - started_ > kTimeToConnect)
    fail(kResource, "it has not answered in {} s", kTimeToConnect.count());
  return std::exchange(received_, {});
}

void BrokerConnection::check(int status) const {
  if (status != MOSQ_ERR_SUCCESS)
    fail(kResource, "{}", refusal_.empty() ? mosquitto_strerror(status) : refusal_);
}

}  // namespace mien::server
