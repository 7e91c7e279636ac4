#pragma once

// The search of a result for faces that still show.

#include <atomic>
#include <deque>
#include <future>

#include "engine/runtime/model_set.h"
#include "redact/doubts.h"
#include "redact/plan.h"

namespace mien::engine {

/// A detector for faces that are plain enough to be recognised. Threads may share it.
class ResultSearch {
 public:
  ResultSearch(const EngineOptions& options, const RedactionPlan::Look& look);

  /// Calls `found` with a picture's index and a face that shows by mistake among its `areas`. If it cannot
  /// search, it says so once.
  void search(std::span<const Picture> pictures,
              const std::function<std::vector<redact::Area>(std::size_t)>& areas,
              const std::function<void(std::size_t, const redact::Risk&)>& found);

 private:
  ModelSet models_;
  RedactionPlan::Look look_;
  std::atomic<bool> has_failed_ = false;
};

/// Searches some of a video's covered frames, on threads of its own.
class VideoCheck {
 public:
  /// `interval` is as in BlurOptions::check_interval.
  VideoCheck(const EngineOptions& options, const RedactionPlan::Look& look, int interval, int most_searches)
      : search_(options, look), interval_(interval), most_searches_(most_searches) {}

  /// From any thread, and in any order. It waits only if `most_searches` are under way.
  void add(const Frame& covered, std::span<const redact::Area> areas);
  /// The riskiest first. `times` are those of all the frames.
  std::vector<Doubt> finish(std::span<const double> times);

 private:
  using Finds = std::multimap<std::int64_t, redact::Risk>;  // By frame.

  void collect_oldest();

  ResultSearch search_;
  int interval_;
  int most_searches_;
  std::mutex mutex_;
  Finds found_;
  std::deque<std::future<Finds>> searches_;
};

}  // namespace mien::engine
