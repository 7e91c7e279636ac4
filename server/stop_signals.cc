#include "stop_signals.h"

#include <semaphore.h>

#include <csignal>
#include <thread>

namespace mien::server {

// A handler, since child processes would inherit blocked signals.
std::stop_token stop_on_signals() {
  static sem_t signalled;
  sem_init(&signalled, 0, 0);
  struct sigaction action {};
  action.sa_handler = [](int /*number*/) { sem_post(&signalled); };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int number : {SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
  const std::stop_source source;
  std::thread([source] {
    while (sem_wait(&signalled) != 0) continue;
    source.request_stop();
  }).detach();
  return source.get_token();
}

}  // namespace mien::server
