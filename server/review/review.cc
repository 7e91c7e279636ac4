#include <thread>

#include "commands/commands.h"
#include "endpoint.h"
#include "http/page_routes.h"
#include "review/editor_api.h"
#include "stop_signals.h"

namespace mien::cli {

Status review(const Options& options, Console& console) {
  using namespace server;
  constexpr int kFrameThreads = 2;  // A frame comes with and without its covers.
  Log log(console);
  const Endpoint endpoint(options.server);
  Editor editor(options, log);
  Routes routes;
  HttpServer http(routes, endpoint.access(),
                  {.picture_threads = kFrameThreads,
                   .on_fault = [&log](const std::string& message) { log.error(message); }});
  add_editor_api(routes, editor, endpoint.access());
  add_page_routes(routes, "/review.html");
  http.start(endpoint.listener());

  const std::stop_token stop = stop_on_signals();
  std::stop_source ending;
  const std::stop_callback on_signal(stop, [&] { ending.request_stop(); });
  std::jthread ticker([&](const std::stop_token& unwinding) {
    const std::stop_callback on_failure(unwinding, [&] { ending.request_stop(); });
    run_until_stopped(http, editor.events(), ending.get_token());
  });

  // The address comes once the work has begun, so that a wrong argument gives only its error.
  std::once_flag announced;
  const auto announce = [&] { std::call_once(announced, [&] { endpoint.announce(options.format, log); }); };
  if (!editor.open(stop, announce)) return Status::kAllDone;
  http.set_ready();
  editor.publish_ready();
  announce();
  ticker.join();
  editor.close();
  return Status::kAllDone;
}

}  // namespace mien::cli
