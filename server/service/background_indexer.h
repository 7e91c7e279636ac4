#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "http/events.h"
#include "log.h"
#include "mien/collection.h"

namespace mien::server {

/// Files that were passed over, of which the first hundred are kept.
class Failures {
 public:
  void add(const std::string& file, const std::string& cause);
  /// Adds "failed" and "failures".
  void add_to(Members& object) const;
  std::size_t count() const { return count_; }

 private:
  std::size_t count_ = 0;
  std::vector<Value> first_;
};

/// Indexes the folders again and again, which also works on network drives that report no changes. Between
/// runs it rests, so that looking at unchanged folders takes about a twentieth of one core.
class BackgroundIndexer {
 public:
  BackgroundIndexer(std::vector<std::filesystem::path> folders, IndexOptions options, Events& events,
                    Log& log);

  /// Starts, or starts over with other models.
  void work_on(const std::filesystem::path& gallery, EngineOptions options);
  void ask_for_a_run();
  /// The work that is done stays done. Only the caller of `work_on` may call this.
  void stop() { thread_.request_stop(); }

  /// The API's Indexing object.
  Value status();

 private:
  using Clock = std::chrono::steady_clock;

  void keep_current(const std::stop_token& stop, Collection collection);
  void run_once(const std::stop_token& stop, Collection& collection);
  void note_progress(std::size_t done, std::size_t total);
  void tell_once(const std::string& message);
  void publish();

  std::vector<std::filesystem::path> folders_;
  IndexOptions options_;
  Events& events_;
  Log& log_;
  std::set<std::string> told_;

  std::mutex mutex_;
  std::condition_variable_any asked_;
  bool is_asked_ = false;
  std::string_view state_ = "scanning";
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  std::size_t runs_ = 0;
  Clock::time_point reading_since_;
  Clock::time_point published_at_;
  Failures failures_;
  std::string error_;

  std::jthread thread_;
};

}  // namespace mien::server
