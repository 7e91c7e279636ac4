#pragma once

#include <mutex>

#include "console.h"

namespace mien::server {

/// The console, for any thread.
class Log {
 public:
  explicit Log(cli::Console& console) : console_(console) {}

  void print(std::string_view text) { call(&cli::Console::print, text); }
  void notice(std::string_view message) { call(&cli::Console::notice, message); }
  void error(std::string_view message) { call(&cli::Console::error, message); }
  void progress(std::size_t done, std::size_t total) {
    const std::lock_guard lock(mutex_);
    console_.progress(done, total);
  }

 private:
  void call(void (cli::Console::*method)(std::string_view), std::string_view text) {
    const std::lock_guard lock(mutex_);
    (console_.*method)(text);
  }

  std::mutex mutex_;
  cli::Console& console_;
};

}  // namespace mien::server
