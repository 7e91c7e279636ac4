#include "run_server.h"

#include <thread>

namespace mien::server {

Listener listen_as_told(const cli::ServerOptions& options) {
  return listen_on(options.listen.empty() ? "127.0.0.1:8000" : options.listen);
}

Access access_for(const Listener& listener, const cli::ServerOptions& options) {
  std::vector<std::string> hosts = options.hosts;
  hosts.push_back(listener.host);
  return {std::move(hosts), listener.is_on_loopback};
}

void announce(const Listener& listener, const Access& access, cli::Format format, Log& log) {
  const std::string& key = access.made_key();
  const std::string address = listener.address + (key.empty() ? "/" : "/#key=" + key);
  log.print(format == cli::Format::kJson
                ? cli::json_line({{"url", Value::text(address)}, {"key", Value::text_or_null(key)}})
                : address + '\n');
  log.notice(key.empty()
                 ? "the server is ready, and takes the key in MIEN_API_KEY. Ctrl-C stops it."
                 : "open that address in a browser. Programs send the key at its end as x-api-key; set "
                   "MIEN_API_KEY to keep one key. Ctrl-C stops the server.");
  if (!listener.is_on_loopback)
    log.notice("other machines can connect, and nothing is encrypted. The manual shows how to add TLS.");
}

void run_until_stopped(HttpServer& server, Events& events, const std::stop_token& stop,
                       const std::function<void()>& tick) {
  constexpr int kTicksInASecond = 20;
  for (std::uint64_t ticks = 0; !stop.stop_requested(); ++ticks) {
    tick();
    const bool is_new_second = ticks % kTicksInASecond == 0;
    if (events.take_news() || is_new_second) server.wake_streams();
    if (is_new_second) server.end_slow_requests();
    std::this_thread::sleep_for(std::chrono::milliseconds(1000 / kTicksInASecond));
  }
}

}  // namespace mien::server
