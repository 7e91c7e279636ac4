#include "console.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>
#include <utility>

#include "fail.h"
#include "text.h"

namespace mien::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstBarDelay = 500ms;
constexpr auto kBarInterval = 200ms;
constexpr std::string_view kEraseLine = "\r\033[K";

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void write_results(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) fail("standard output cannot be written ({})", errno_message());
}

void write_message(std::string_view message) {
  write_all(STDERR_FILENO, fmt::format("mien: {}\n", printable(message)));
}

bool is_pipe(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool supports_erasing(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_columns() {
  constexpr std::size_t kDefaultColumns = 80;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kDefaultColumns;
}

std::string bar_text(std::size_t done, std::size_t total, double seconds) {
  constexpr std::size_t kCells = 30;
  const double rate = static_cast<double>(done) / seconds;
  const auto left = static_cast<std::size_t>(static_cast<double>(total - done) / rate);
  const std::string text =
      fmt::format("[{:<{}}] {}/{}  {:.1f}/s  {}:{:02} left", std::string(kCells * done / total, '#'), kCells,
                  done, total, rate, left / 60, left % 60);
  return text.substr(0, terminal_columns() - 1);  // A line that wraps could not be erased.
}

}  // namespace

Console::Console()
    : prints_to_terminal_(isatty(STDOUT_FILENO) == 1),
      prints_to_pipe_(is_pipe(STDOUT_FILENO)),
      can_show_bar_(supports_erasing(STDERR_FILENO)),
      next_bar_(started_ + kFirstBarDelay) {}

void Console::print(std::string_view text) {
  if (bar_shown_) {
    pending_ += text;
  } else {
    write_results(text);
  }
}

void Console::notice(std::string_view message) {
  if (!quiet_) error(message);
}

void Console::error(std::string_view message) {
  remove_bar();
  write_message(message);
}

void Console::fatal_error(std::string_view message) {
  if (std::exchange(bar_shown_, false)) write_all(STDERR_FILENO, kEraseLine);
  write_all(STDOUT_FILENO, std::exchange(pending_, {}));
  write_message(message);
}

void Console::progress(std::size_t done, std::size_t total) {
  if (done == total) remove_bar();
  if (done == total || quiet_ || !can_show_bar_) return;
  const Clock::time_point now = Clock::now();
  if (now < next_bar_) return;
  remove_bar();
  // The pipe's reader may print to this terminal too: let it do so while the line is clear.
  if (prints_to_pipe_) std::this_thread::sleep_for(5ms);
  write_all(STDERR_FILENO, bar_text(done, total, std::chrono::duration<double>(now - started_).count()));
  bar_shown_ = true;
  next_bar_ = now + kBarInterval;
}

Reporting Console::reporting() {
  return {[this](std::size_t done, std::size_t total) { progress(done, total); },
          [this](const std::string& file, const std::string& cause) {
            error(fmt::format("{}: {}", file, without_file_prefix(cause, file)));
          }};
}

void Console::remove_bar() {
  if (!std::exchange(bar_shown_, false)) return;
  write_all(STDERR_FILENO, kEraseLine);
  write_results(std::exchange(pending_, {}));
}

}  // namespace mien::cli
