#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "analysis/face_analyzer.h"
#include "engine/pipeline/item.h"

namespace mien::engine {

/// Joins the single pictures of concurrent callers into batches. No caller waits for company: while every
/// slot on the device is busy, requests queue up, and the first of them then computes all that are alike.
class RequestBatcher {
 public:
  using Compute = std::function<void(std::span<Item>)>;

  RequestBatcher(int slots, const compute::BatchLimits& limits) : free_slots_(slots), limits_(limits) {}

  /// Returns when the item is computed: by `compute`, or by that of a caller with an equal analyzer. An
  /// exception reaches only the caller whose `compute` threw it, and the others in its batch try again.
  void submit(Item& item, const analysis::FaceAnalyzer& analyzer, const Compute& compute);

 private:
  struct Request {
    enum class State { kWaiting, kTaken, kDone };

    Item& item;
    const analysis::FaceAnalyzer& analyzer;
    State state = State::kWaiting;
    std::condition_variable changed;
  };

  std::list<Request*> take_batch();
  void finish_batch(std::list<Request*>& batch, bool succeeded);

  std::mutex mutex_;
  std::list<Request*> waiting_;
  int free_slots_;
  compute::BatchLimits limits_;
};

}  // namespace mien::engine
