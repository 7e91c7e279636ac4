#pragma once

#include <deque>
#include <future>
#include <string>
#include <vector>

#include "console.h"
#include "inputs.h"
#include "options.h"

namespace mien::cli {

/// Writes the labelled copies for --draw, on several threads, since each is decoded and encoded.
class Drawer {
 public:
  Drawer(const Inputs& inputs, const Options& options, Console& console);

  /// Starts on the copy of one input. A failure is reported later.
  void draw(std::size_t index, std::vector<Face> faces);
  /// Waits for every copy, and returns whether all were written.
  bool finish();

 private:
  void finish_oldest();

  const Inputs& inputs_;
  Console& console_;
  std::vector<std::string> paths_;
  std::size_t threads_;
  std::deque<std::future<void>> running_;
  bool all_written_ = true;
};

}  // namespace mien::cli
