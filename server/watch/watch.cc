#include <fmt/format.h>

#include <optional>
#include <random>

#include "base/error.h"
#include "commands/commands.h"
#include "http/client.h"
#include "mien/stop.h"
#include "stop_signals.h"
#include "watch/mqtt_publisher.h"
#include "watch/webhook.h"

namespace mien::cli {
namespace {

/// Each is NAME=ADDRESS, or an address, which is named by its place: camera1, camera2.
std::vector<Camera> cameras_of(std::span<const std::string> words) {
  std::vector<Camera> cameras;
  for (const std::string& word : words) {
    const std::size_t mark = word.find_first_of("=:/");
    const bool has_name = mark != std::string::npos && word[mark] == '=';
    cameras.push_back(has_name ? Camera{word.substr(0, mark), word.substr(mark + 1)}
                               : Camera{fmt::format("camera{}", cameras.size() + 1), word});
  }
  return cameras;
}

}  // namespace

Status watch(const Options& options, Console& console) {
  if (options.format == Format::kCsv) fail("watch prints JSON lines, and no CSV");
  if (options.operands[0].find("://") != std::string::npos) fail("give the gallery before the cameras");
  const StopScope scope(server::stop_on_signals());
  const std::string run = fmt::format("{:08x}", std::random_device()());
  server::Log log(console);

  std::optional<server::Webhook> webhook;
  if (!options.webhook.empty()) {
    server::check_address("--webhook", options.webhook);
    webhook.emplace(options.webhook, log);
  }
  std::optional<server::MqttPublisher> mqtt;
  if (!options.mqtt.empty())
    mqtt.emplace(server::parse_broker_address(options.mqtt), "mien" + run,
                 !options.watching.snapshots.empty(), log);

  std::int64_t count = 0;
  const auto deliver = [&](const WatchEvent& event) {
    const auto report = std::make_shared<const server::WatchReport>(
        server::WatchReport{event, fmt::format("{}-{}", run, ++count)});
    if (mqtt) mqtt->add(report);
    if (webhook) webhook->add(report);
    log.print(json_line(report->members()));
  };
  WatchOptions watching = options.watching;
  watching.threshold = options.threshold;
  watching.false_accept = options.false_accept;
  EngineOptions engine = options.engine;
  engine.notice = [&](const std::string& message) { log.notice(message); };
  mien::watch(options.operands[0], cameras_of(std::span(options.operands).subspan(1)), deliver, watching,
              engine);
  return Status::kAllDone;
}

}  // namespace mien::cli
