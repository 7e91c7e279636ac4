#pragma once

#include <atomic>
#include <condition_variable>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "compute/scratch.h"

namespace mien::engine {

/// An open device, and the workspaces that its callers take turns with.
class WorkspacePool {
 public:
  explicit WorkspacePool(std::shared_ptr<compute::Device> device) : device_(std::move(device)) {}

  const compute::Device& device() const { return *device_; }

  /// The workspace returns to the pool when the pointer goes. Waits while the most that the device allows, or
  /// `most`, are in use. `threads` is for its queue.
  std::shared_ptr<compute::Workspace> acquire(int threads, int most = std::numeric_limits<int>::max());
  /// One that is not counted, for a caller that keeps it for long and so would starve the others.
  std::unique_ptr<compute::Workspace> make_workspace(int threads) const;

  /// For when the device's memory has run out: frees the idle workspaces, and allows half as many at once.
  void halve_limit();
  bool is_at_minimum();
  /// Marks a job as running until the pointer goes. A lowered limit is restored once all the jobs that were
  /// running when it was lowered have ended.
  std::shared_ptr<void> begin_job();
  int jobs() const { return jobs_; }

 private:
  int full_limit() const;

  std::shared_ptr<compute::Device> device_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::vector<std::unique_ptr<compute::Workspace>> idle_;
  int in_use_ = 0;
  int limit_ = full_limit();
  std::atomic<int> jobs_ = 0;
  std::int64_t back_offs_ = 0;
  int jobs_backing_off_ = 0;  // Those that began before the last back-off.
};

}  // namespace mien::engine
