#include "engine/runtime/workspace_pool.h"

namespace mien::engine {

std::shared_ptr<compute::Workspace> WorkspacePool::acquire(int threads, int most) {
  std::unique_lock lock(mutex_);
  released_.wait(lock, [&] { return in_use_ < std::min(limit_, most); });
  if (idle_.empty()) idle_.push_back(make_workspace(threads));
  compute::Workspace* workspace = idle_.back().release();
  idle_.pop_back();
  ++in_use_;
  lock.unlock();

  workspace->queue->set_threads(threads);
  return {workspace, [this](compute::Workspace* released) {
            const std::lock_guard relock(mutex_);
            idle_.emplace_back(released);
            if (--in_use_ + std::ssize(idle_) > limit_) idle_.pop_back();
            released_.notify_all();
          }};
}

std::unique_ptr<compute::Workspace> WorkspacePool::make_workspace(int threads) const {
  auto workspace = std::make_unique<compute::Workspace>(compute::Workspace{device_->make_queue()});
  workspace->queue->set_threads(threads);
  return workspace;
}

void WorkspacePool::halve_limit() {
  const std::lock_guard lock(mutex_);
  limit_ = std::max(std::min(limit_, in_use_ + 1) / 2, 1);
  idle_.clear();
  ++back_offs_;
  jobs_backing_off_ = jobs_;
}

bool WorkspacePool::is_at_minimum() {
  const std::lock_guard lock(mutex_);
  return limit_ == 1;
}

std::shared_ptr<void> WorkspacePool::begin_job() {
  const std::lock_guard lock(mutex_);
  ++jobs_;
  return {this, [this, back_offs_before = back_offs_](void* /*pool*/) {
            const std::lock_guard relock(mutex_);
            --jobs_;
            if (back_offs_before != back_offs_) --jobs_backing_off_;
            if (jobs_backing_off_ > 0) return;
            limit_ = full_limit();
            released_.notify_all();
          }};
}

int WorkspacePool::full_limit() const {
  const int queues = device_->batch_limits().queues;
  return queues == 0 ? std::numeric_limits<int>::max() : queues;
}

}  // namespace mien::engine
