#include "engine/pipeline/request_batcher.h"

#include <set>

namespace mien::engine {

void RequestBatcher::submit(Item& item, const analysis::FaceAnalyzer& analyzer, const Compute& compute) {
  using State = Request::State;
  Request own{item, analyzer};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&own);
  own.changed.wait(lock, [&] {
    return own.state == State::kDone ||
           (own.state == State::kWaiting && free_slots_ > 0 && waiting_.front() == &own);
  });
  if (own.state == State::kDone) return;
  std::list<Request*> batch = take_batch();
  lock.unlock();

  std::vector<Item> items;
  std::exception_ptr failure;
  try {
    for (const Request* request : batch) items.push_back(std::move(request->item));
    compute(items);
  } catch (...) {
    failure = std::current_exception();
  }
  auto request = batch.begin();
  for (Item& computed : items) (*request++)->item = std::move(computed);
  batch.pop_front();  // This caller's own.
  finish_batch(batch, !failure);
  if (failure) std::rethrow_exception(failure);
}

/// The first request, and those like it that fit into a batch. The lock is held.
std::list<RequestBatcher::Request*> RequestBatcher::take_batch() {
  // A detector makes a pass for each size, so pictures of further sizes do better to wait for their like.
  constexpr std::size_t kMostSizes = 2;
  std::set<std::pair<int, int>> sizes;
  const analysis::FaceAnalyzer& analyzer = waiting_.front()->analyzer;
  std::list<Request*> batch;
  std::int64_t pixels = 0;
  for (auto next = waiting_.begin(); next != waiting_.end() && std::ssize(batch) < limits_.batch_pictures;) {
    const auto request = next++;
    const Item& item = (*request)->item;
    const std::int64_t more = item.batch_pixels();
    const std::pair size(divide_up(item.photo.width, limits_.tile_step),
                         divide_up(item.photo.height, limits_.tile_step));
    if (!batch.empty() && ((*request)->analyzer != analyzer || pixels + more > limits_.batch_pixels ||
                           (sizes.size() == kMostSizes && !sizes.contains(size))))
      continue;
    sizes.insert(size);
    pixels += more;
    (*request)->state = Request::State::kTaken;
    batch.splice(batch.end(), waiting_, request);
  }
  if (--free_slots_ > 0 && !waiting_.empty()) waiting_.front()->changed.notify_one();
  return batch;
}

void RequestBatcher::finish_batch(std::list<Request*>& batch, bool succeeded) {
  const std::lock_guard lock(mutex_);
  for (Request* request : batch) {
    request->state = succeeded ? Request::State::kDone : Request::State::kWaiting;
    request->changed.notify_one();
  }
  if (!succeeded) waiting_.splice(waiting_.begin(), batch);
  ++free_slots_;
  if (!waiting_.empty()) waiting_.front()->changed.notify_one();
}

}  // namespace mien::engine
