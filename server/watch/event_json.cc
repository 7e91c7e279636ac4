#include "watch/event_json.h"

#include <fmt/chrono.h>

#include "output/face_values.h"

namespace mien::server {
namespace {

std::string utc_time(std::chrono::system_clock::time_point time) {
  const auto milliseconds = duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(std::time_t{milliseconds / 1000}),
                     milliseconds % 1000);
}

}  // namespace

cli::Members WatchReport::members() const {
  using cli::Value;
  cli::Members object = {{"event", Value::text(name())},
                         {"time", Value::text(utc_time(event.time))},
                         {"camera", Value::text(event.camera)}};
  if (!is_about_camera()) {
    object.emplace_back("visit", Value::integer(event.visit));
    cli::add_person(object, event.identity);
    object.emplace_back("similarity",
                        event.identity ? cli::similarity_value(event.identity->similarity) : Value());
    object.emplace_back("box", cli::box_value(event.box));
    object.emplace_back("snapshot", Value::text_or_null(event.snapshot.native()));
  }
  if (!event.reason.empty()) object.emplace_back("reason", Value::text(event.reason));
  object.emplace_back("id", Value::text(id));
  return object;
}

}  // namespace mien::server
