#include "watch/webhook.h"

#include "base/error.h"
#include "base/html.h"
#include "base/passwords.h"
#include "http/client.h"
#include "text.h"

namespace mien::server {

void Webhook::run(const std::stop_token& stop) {
  while (outbox_.should_go_on(stop)) {
    outbox_.wait_for_event(stop);
    const Outbox::Item item = outbox_.oldest();
    if (!item) continue;
    try {
      send(*item);
      outbox_.remove(item);
      outbox_.note_success();
    } catch (const Error& error) {
      // curl adds how long it has tried, which would make every failure news.
      const std::string_view cause = cli::without_file_prefix(error.what(), hide_password(address_));
      outbox_.note_failure(std::string(cause.substr(0, cause.find(" after "))), stop);
    }
  }
  outbox_.close();
}

void Webhook::send(const WatchReport& report) {
  constexpr std::chrono::seconds kTimeout{10};
  constexpr int kRequestTimeout = 408;
  constexpr int kTooManyRequests = 429;
  cli::Members members = report.members();
  if (!report.event.jpeg.empty())
    members.emplace_back("jpeg", cli::Value::text(base64_text(report.event.jpeg)));
  const int status = post(address_, "application/json", cli::json_line(members), kTimeout).status;
  if (status >= 500 || status == kRequestTimeout || status == kTooManyRequests)
    fail("it answers with status {}", status);
  if (status >= 300)
    log_.error(fmt::format("the webhook refuses event {} with status {}", report.id, status));
}

}  // namespace mien::server
