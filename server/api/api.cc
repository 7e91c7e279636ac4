#include "api/api.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "http/metrics.h"
#include "mien/system.h"

namespace mien::server {
namespace {

std::size_t resident_bytes() {
  std::size_t all_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * getpagesize();
}

/// Those that are about the server itself.
Operations status_operations(Service& service, HttpServer& server, const Access& access) {
  Operations operations;
  const auto add = [&](const char* name, const std::function<Response(const Request&)>& run) {
    operations[name] = {Lane::kAtOnce,
                        [run](Request& request, const Json& /*arguments*/) { return run(request); }};
  };
  add("health", [](const Request& /*request*/) {
    return json_response({{"status", Value::text("running")}, {"version", Value::text(version())}});
  });
  add("ready", [&](const Request& /*request*/) {
    if (!server.is_ready()) refuse(503, "the server is starting");
    service.handles();  // Throws while the gallery is unusable.
    return json_response(Members{{"status", Value::text("ready")}});
  });
  add("metrics", [&](const Request& /*request*/) {
    return Response{.type = "text/plain; version=0.0.4; charset=utf-8",
                    .body = server.metrics() + gauge_text("process_resident_memory_bytes", "Resident memory.",
                                                          resident_bytes())};
  });
  operations["log_in"] = log_in_operation(access);
  add("events", [&](const Request& /*request*/) { return service.events().subscribe(); });
  add("get_indexing", [&](const Request& /*request*/) { return json_response(service.indexer().status()); });
  add("start_indexing", [&](const Request& /*request*/) {
    service.indexer().ask_for_a_run();
    return json_response(service.indexer().status());
  });
  return operations;
}

}  // namespace

Picture Call::picture() const {
  if (std::ranges::count(request.parts, "image", &Part::name) > 1) refuse(400, "a request takes one picture");
  if (Part* part = request.part("image")) return uploaded_picture(*part);
  if (!request.parts.empty()) refuse(400, "a form must hold its picture as the part `image`");
  return uploaded_picture(std::move(request.body), "image");
}

FaceQuery Call::question() const {
  const std::vector<std::string> under = texts("under");
  return {.with = texts("with"),
          .without = texts("without"),
          .since = text("since"),
          .until = text("until"),
          .under = {under.begin(), under.end()},
          .hidden = arguments.value("with_hidden", false),
          .embeddings = arguments.value("embeddings", false)};
}

void add_own_api(Routes& routes, Service& service, HttpServer& server, const Access& access) {
  Operations operations = status_operations(service, server, access);
  for (const std::span<const Handler> handlers :
       {picture_handlers(), people_handlers(), photo_handlers(), media_handlers(), correction_handlers()}) {
    for (const Handler& handler : handlers) {
      operations[handler.operation] = {
          handler.lane, [&service, run = handler.run](Request& request, const Json& arguments) {
            return run({request, arguments, service, *service.handles()});
          }};
    }
  }
  add_documented_routes(routes, "/mien/v1/openapi.json", std::move(operations));
}

}  // namespace mien::server
