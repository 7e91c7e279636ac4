#include "commands/videos.h"

#include <algorithm>
#include <csignal>

#include "fail.h"
#include "inputs.h"
#include "mien/datasets.h"

namespace mien::cli {
namespace {

constexpr int kStopSignals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

volatile std::sig_atomic_t stop_signal = 0;

}  // namespace

Video video_of(const std::string& argument) {
  std::error_code ignored;
  if (argument == kStandardInput || !std::filesystem::is_directory(argument, ignored)) return {argument};
  return {argument, find_frames(argument)};
}

InterruptGuard::InterruptGuard(Console& console) : console_(console) {
  struct sigaction action {};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : kStopSignals) {
    // A signal that is already ignored, as under nohup, stays ignored.
    if (std::signal(signal, SIG_IGN) != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

InterruptGuard::~InterruptGuard() {
  // The exception has removed any partial files by now, so the signal can end the program.
  if (stop_signal != 0 && std::uncaught_exceptions() > 0) std::raise(stop_signal);
}

bool InterruptGuard::stop_requested() { return stop_signal != 0; }

VideoProgress InterruptGuard::progress(bool throws) {
  return [this, throws](std::int64_t done, std::int64_t total) {
    if (throws && stop_requested()) fail("stopped");
    if (total > 0) console_.progress(std::min(done, total), total);
  };
}

void add_moment_columns(std::vector<Column>& columns) {
  columns.insert(columns.end(), {{"first_frame"}, {"last_frame"}, {"start"}, {"end"}});
}

void add_moment(std::vector<Value>& row, const Moment& moment) {
  row.insert(row.end(), {Value::integer(moment.first_frame), Value::integer(moment.last_frame),
                         Value::rounded(moment.start, 3), Value::rounded(moment.end, 3)});
}

}  // namespace mien::cli
