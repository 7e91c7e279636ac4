#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace mien::server {

/// Threads that run jobs in the order of their arrival.
class WorkQueue {
 public:
  WorkQueue(int threads, std::size_t max_waiting);
  /// Runs the jobs that are still waiting.
  ~WorkQueue();

  /// False if too many are waiting. A job must not throw.
  bool submit(std::function<void()> job);
  bool is_full() { return waiting() >= max_waiting_; }
  std::size_t waiting();

 private:
  void work();

  std::size_t max_waiting_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool is_closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace mien::server
