#include "endpoint.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace mien::server {
namespace {

std::string stored_key(const std::filesystem::path& path) {
  constexpr std::size_t kMaxBytes = 1024;
  using std::filesystem::perms;
  if (std::error_code ignored; !exists(path, ignored)) {
    const AtomicFile file(path);
    permissions(file.temporary(), perms::owner_read | perms::owner_write, ignored);
    file.write(bytes_of(make_secret() + '\n'));
    file.finish();
  }
  return with_context(path.native(), [&] {
    const std::vector<std::uint8_t> bytes = read_file(path, kMaxBytes);
    const std::string_view key = trimmed(as_text(bytes));
    if (key.empty() || std::ranges::any_of(key, [](char c) { return c < ' ' || c > '~'; }))
      fail("a key file must hold one line of plain ASCII");
    return std::string(key);
  });
}

std::vector<std::string> with_host(std::vector<std::string> hosts, const std::string& host) {
  hosts.push_back(host);
  return hosts;
}

}  // namespace

Endpoint::Endpoint(const cli::ServerOptions& options)
    : listener_(listen_on(options.listen.empty() ? "127.0.0.1:8000" : options.listen)),
      access_(choose_key(options.key_file), with_host(options.hosts, listener_.host),
              listener_.is_on_loopback) {}

std::string Endpoint::choose_key(const std::filesystem::path& file) {
  const char* variable = std::getenv("MIEN_API_KEY");
  std::string given(trimmed(variable != nullptr ? variable : ""));
  unsetenv("MIEN_API_KEY");  // ffmpeg and curl have no use for it.
  if (!given.empty()) return given;
  return file.empty() ? key_to_show_ = make_secret() : stored_key(file);
}

void Endpoint::announce(cli::Format format, Log& log) const {
  const std::string address = listener_.address + (key_to_show_.empty() ? "/" : "/#key=" + key_to_show_);
  log.print(format == cli::Format::kJson
                ? cli::json_line({{"url", Value::text(address)}, {"key", Value::text_or_null(key_to_show_)}})
                : address + '\n');
  log.notice(key_to_show_.empty()
                 ? "open that address in a browser, which asks for your key. Ctrl-C stops the server."
                 : "open that address in a browser. Programs send the key at its end as x-api-key; with "
                   "--key-file it stays the same. Ctrl-C stops the server.");
  if (!listener_.is_on_loopback)
    log.notice("other machines can connect, and nothing is encrypted. The manual shows how to add TLS.");
}

void run_until_stopped(HttpServer& server, Events& events, const std::stop_token& stop) {
  constexpr int kTicksInASecond = 20;
  for (std::uint64_t ticks = 0; !stop.stop_requested(); ++ticks) {
    const bool is_new_second = ticks % kTicksInASecond == 0;
    if (events.take_news() || is_new_second) server.wake_streams();
    if (is_new_second) server.end_slow_requests();
    std::this_thread::sleep_for(std::chrono::milliseconds(1000 / kTicksInASecond));
  }
}

}  // namespace mien::server
