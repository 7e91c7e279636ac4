#pragma once

#include <atomic>
#include <thread>

#include "commands/redaction.h"
#include "log.h"
#include "mien/review.h"
#include "review/job_status.h"

namespace mien::server {

/// The redaction that `mien review` has open. It runs the analysis and the exports, and tells every page of
/// them and of each edit, as the events `status`, `export` and `plan`. Threads may share it.
class Editor {
 public:
  Editor(const cli::Options& options, Log& log);

  /// Reads the plan, or analyses the input, and calls `on_progress` as that goes on. False if it was stopped.
  bool open(const std::stop_token& stop, const std::function<void()>& on_progress);
  void publish_ready();
  /// Ends a running export, and says where the edits are.
  void close();

  Events& events() { return events_; }
  Value status() const { return status_.value(); }
  Value export_status() const { return export_status_.value(); }

  // The rest needs `open` to have succeeded.

  const Review& review() const { return review_.value(); }
  /// It grows with each edit.
  std::int64_t revision() const { return revision_; }
  void edit(const std::function<void(Review&)>& change);

  /// Throws a Refusal if one is running.
  void start_export();
  /// Returns once it has ended.
  void stop_export();

 private:
  void set_status(std::string state, std::string_view error = {});
  void run_export(const std::stop_token& stop, std::int64_t revision);

  Log& log_;
  std::string input_;
  std::string output_;
  EngineOptions engine_;
  cli::Redaction redaction_;
  bool has_plan_ = false;  ///< From an earlier run.
  /// In milliseconds since 1970. Revisions count from it, so a page can tell those of an earlier run.
  std::int64_t started_;
  std::atomic<std::int64_t> revision_;
  Events events_;
  JobStatus status_{events_, "status"};
  JobStatus export_status_{events_, "export"};
  std::optional<Review> review_;
  std::mutex edit_mutex_;
  std::mutex export_mutex_;
  std::jthread exporter_;
};

}  // namespace mien::server
