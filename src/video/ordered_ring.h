#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace mien::video {

struct RingShape {
  int slots = 1;
  int workers = 0;
  int batch = 1;  ///< The most slots that a worker takes at once. It does not wait for that many.
};

/// Passes slots from one producer to one consumer, in order, while threads of its own work on those in
/// between. The slots are used in turn, so their memory is allocated in the first round and never again.
template <typename Slot>
class OrderedRing {
 public:
  /// What it throws reaches the consumer in place of the batch's slots.
  using Work = std::function<void(int worker, std::span<Slot* const> batch)>;

  OrderedRing(const RingShape& shape, Work work)
      : shape_(shape), work_(std::move(work)), entries_(shape.slots) {
    try {
      for (int worker = 0; worker < shape.workers; ++worker)
        workers_.emplace_back([this, worker] { serve(worker); });
    } catch (...) {
      cancel();
      throw;
    }
  }
  ~OrderedRing() { cancel(); }
  OrderedRing(const OrderedRing&) = delete;
  OrderedRing& operator=(const OrderedRing&) = delete;

  /// For the producer: waits for a free slot. Null once the ring is cancelled.
  Slot* next_free() {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return cancelled_ || submitted_ - released_ < entries_.size(); });
    return cancelled_ ? nullptr : &entry(submitted_).slot;
  }

  /// Hands on the slot that `next_free` gave.
  void submit() {
    const std::lock_guard lock(mutex_);
    entry(submitted_++).is_done = shape_.workers == 0;
    (shape_.workers == 0 ? has_result_ : has_work_).notify_one();
  }

  /// No more slots will come. An `error` reaches the consumer after those that were submitted.
  void close(std::exception_ptr error = nullptr) {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    error_ = std::move(error);
    has_result_.notify_one();
  }

  /// For the consumer: frees the slot that it had, and waits for the next. Null after the last, and once the
  /// ring is cancelled.
  Slot* take() {
    std::unique_lock lock(mutex_);
    released_ = taken_;
    has_room_.notify_one();
    has_result_.wait(lock,
                     [&] { return cancelled_ || (taken_ < submitted_ ? entry(taken_).is_done : closed_); });
    if (cancelled_) return nullptr;
    const bool is_at_end = taken_ == submitted_;
    if (const std::exception_ptr error = is_at_end ? error_ : entry(taken_).error)
      std::rethrow_exception(error);
    return is_at_end ? nullptr : &entry(taken_++).slot;
  }

  /// From any thread: ends all waiting. Workers finish the batches that they have begun.
  void cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    for (std::condition_variable* condition : {&has_room_, &has_work_, &has_result_}) condition->notify_all();
  }

  /// How many submitted slots are waiting for a worker, or are with one.
  std::size_t unfinished() const {
    const std::lock_guard lock(mutex_);
    return shape_.workers == 0 ? 0 : submitted_ - finished_;
  }

 private:
  struct Entry {
    Slot slot;
    bool is_done = false;
    std::exception_ptr error;
  };

  Entry& entry(std::size_t number) { return entries_[number % entries_.size()]; }

  void serve(int worker) {
    std::vector<Slot*> batch;
    std::unique_lock lock(mutex_);
    for (;;) {
      has_work_.wait(lock, [&] { return cancelled_ || started_ < submitted_; });
      if (cancelled_) return;
      const std::size_t first = started_;
      batch.clear();
      while (started_ < submitted_ && std::ssize(batch) < shape_.batch)
        batch.push_back(&entry(started_++).slot);
      lock.unlock();
      std::exception_ptr error;
      try {
        work_(worker, batch);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      for (std::size_t number = first; number < first + batch.size(); ++number) {
        entry(number).is_done = true;
        entry(number).error = error;
      }
      finished_ += batch.size();
      if (first == taken_) has_result_.notify_one();
    }
  }

  RingShape shape_;
  Work work_;
  std::vector<Entry> entries_;
  mutable std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_work_;
  std::condition_variable has_result_;
  // How many slots have reached each point.
  std::size_t submitted_ = 0;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  std::size_t taken_ = 0;
  std::size_t released_ = 0;
  bool closed_ = false;
  bool cancelled_ = false;
  std::exception_ptr error_;
  std::vector<std::jthread> workers_;  // Last, so that they are joined before the rest goes.
};

}  // namespace mien::video
