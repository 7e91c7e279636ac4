#include <sched.h>

#include <algorithm>

#include "api/api.h"
#include "commands/commands.h"
#include "endpoint.h"
#include "http/page_routes.h"
#include "protocols/protocols.h"
#include "stop_signals.h"

namespace mien::server {
namespace {

HttpOptions threads_for(const Service& service, Log& log) {
  constexpr int kCoresForANetworkThread = 4;
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const int wanted = service.given_options().compute.threads;
  const int cores = wanted > 0 ? std::min(wanted, CPU_COUNT(&allowed)) : CPU_COUNT(&allowed);
  // A request decodes its picture on its own thread, and then waits there until a batch takes it.
  return {.network_threads = std::max(cores / kCoresForANetworkThread, 1),
          .picture_threads = cores * (service.uses_a_gpu() ? 8 : 2),
          .file_threads = std::max(cores, 3),
          .on_fault = [&log](const std::string& message) { log.error(message); }};
}

}  // namespace
}  // namespace mien::server

namespace mien::cli {

Status serve(const Options& options, Console& console) {
  using namespace server;
  Log log(console);
  const Endpoint endpoint(options.server);
  Service service(options, log);
  Routes routes;
  HttpServer http(routes, endpoint.access(), threads_for(service, log));
  add_own_api(routes, service, http, endpoint.access());
  add_compreface(routes, service);
  add_deepstack(routes, service);
  if (!options.server.immich.empty()) add_immich(routes, service, options.server.immich);
  add_page_routes(routes, "/index.html");
  http.start(endpoint.listener());

  service.start();
  const std::stop_token stop = stop_on_signals();
  http.set_ready();
  endpoint.announce(options.format, log);
  run_until_stopped(http, service.events(), stop);
  service.stop();
  return Status::kAllDone;
}

}  // namespace mien::cli
