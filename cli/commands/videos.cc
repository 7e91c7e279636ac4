#include "commands/videos.h"

#include <algorithm>
#include <csignal>

#include "fail.h"
#include "inputs.h"

namespace mien::cli {
namespace {

constexpr int kStopSignals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

volatile std::sig_atomic_t stop_signal = 0;

/// With each run of digits padded to the same length.
std::string natural_key(const Picture& picture) {
  constexpr std::size_t kDigits = 20;
  const std::string& name = picture.name();
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(kDigits - std::min(digits, kDigits), '0');
    key += name.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

}  // namespace

Video video_of(const std::string& argument) {
  std::error_code ignored;
  if (argument == kStandardInput || !std::filesystem::is_directory(argument, ignored)) return {argument};
  const Inputs inputs({&argument, 1});
  if (!inputs.problems().empty()) fail("{}: {}", inputs.problems()[0].file, inputs.problems()[0].cause);
  Video video = {argument, {inputs.pictures().begin(), inputs.pictures().end()}};
  std::ranges::stable_sort(video.frames, {}, natural_key);
  return video;
}

InterruptGuard::InterruptGuard(Console& console) : console_(console) {
  struct sigaction action {};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : kStopSignals) {
    if (std::signal(signal, SIG_IGN) != SIG_IGN) sigaction(signal, &action, nullptr);  // As under nohup.
  }
}

InterruptGuard::~InterruptGuard() {
  // By now the work has cleaned up, and the program can end as the signal meant it to.
  if (stop_signal != 0 && std::uncaught_exceptions() > 0) std::raise(stop_signal);
}

bool InterruptGuard::is_asked_to_stop() { return stop_signal != 0; }

VideoProgress InterruptGuard::progress(bool throws) {
  return [this, throws](std::int64_t done, std::int64_t total) {
    if (throws && is_asked_to_stop()) fail("stopped");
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
