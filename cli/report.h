#pragma once

#include <memory>
#include <optional>

#include "commands.h"
#include "drawer.h"
#include "inputs.h"
#include "writer.h"

namespace mien::cli {

/// Takes a batch's results in input order, and prints, draws and counts them.
class Report {
 public:
  Report(const Inputs& inputs, const Keys& keys, const Options& options, Console& console);

  void add(Result result);
  /// Calls `add`.
  PhotoSink sink();
  Status finish();

  std::size_t failures() const { return failures_; }

 private:
  void add_problems_up_to(std::size_t position);
  void add_failure(std::string_view file, std::string_view cause);

  const Inputs& inputs_;
  Console& console_;
  std::unique_ptr<Writer> writer_;
  std::optional<Drawer> drawer_;
  std::span<const Problem> problems_;  // Those not yet reported.
  std::size_t successes_ = 0;
  std::size_t failures_ = 0;
};

}  // namespace mien::cli
