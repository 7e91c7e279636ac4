#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "mien/collection.h"

namespace mien::cli {

/// Writes results to standard output, and messages and a progress bar to standard error. The bar is erased
/// before anything else is written. One thread at a time may use it.
class Console {
 public:
  Console();

  /// Silences notices and progress.
  void set_quiet(bool quiet) { quiet_ = quiet; }
  bool prints_to_terminal() const { return prints_to_terminal_; }

  /// Writes results. Throws if they cannot be written.
  void print(std::string_view text);
  void notice(std::string_view message);
  void error(std::string_view message);
  /// Reports the error that ends the program, even if standard output has failed.
  void fatal_error(std::string_view message);

  /// Shows a bar once the work has lasted a while, and removes it when `done` reaches `total`.
  void progress(std::size_t done, std::size_t total);
  /// Callbacks that show the progress and the failures of a long call on a collection.
  Reporting reporting();

 private:
  using Clock = std::chrono::steady_clock;

  void remove_bar();

  bool quiet_ = false;
  bool prints_to_terminal_;
  bool prints_to_pipe_;
  bool can_show_bar_;
  bool bar_shown_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_bar_;
  std::string pending_;  // Results held back until the bar is next erased.
};

}  // namespace mien::cli
