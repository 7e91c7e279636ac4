#include "engine/runtime/runtime.h"

#include <tbb/info.h>

#include <limits>

#include "base/error.h"
#include "engine/runtime/devices.h"

namespace mien::engine {
namespace {

int count_threads(int wanted) {
  if (wanted < 0) fail("the number of threads is {}; it must be positive, or 0 for every core", wanted);
  const int cores = tbb::info::default_concurrency();
  return wanted == 0 ? cores : std::min(wanted, cores);
}

}  // namespace

std::shared_ptr<compute::Workspace> Backend::borrow(int threads) {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return on_loan_ < limit_; });
  if (idle_.empty())
    idle_.push_back(std::make_unique<compute::Workspace>(compute::Workspace{device_->make_queue()}));
  compute::Workspace* workspace = idle_.back().release();
  idle_.pop_back();
  ++on_loan_;
  lock.unlock();

  workspace->queue->set_threads(threads);
  return {workspace, [this](compute::Workspace* returned) {
            const std::lock_guard relock(mutex_);
            idle_.emplace_back(returned);
            if (--on_loan_ + std::ssize(idle_) > limit_) idle_.pop_back();
            returned_.notify_one();
          }};
}

void Backend::halve_limit() {
  const std::lock_guard lock(mutex_);
  limit_ = std::max(std::min(limit_, on_loan_ + 1) / 2, 1);
  idle_.clear();
}

void Backend::reset_limit() {
  const std::lock_guard lock(mutex_);
  const int queues = device_->batch_limits().queues;
  limit_ = queues == 0 ? std::numeric_limits<int>::max() : queues;
  returned_.notify_all();
}

bool Backend::is_at_minimum() {
  const std::lock_guard lock(mutex_);
  return limit_ == 1;
}

Runtime::Runtime(const DeviceOptions& options, NoticeSink notice, std::shared_ptr<compute::Device> device)
    : options_(options),
      notice_(std::move(notice)),
      threads_(count_threads(options.threads)),
      arena_(threads_),
      first_(std::make_unique<Backend>(
          device ? std::move(device) : open_device(options.device == "auto" ? "cpu" : options.device))) {}

Backend& Runtime::cpu() {
  const std::lock_guard lock(mutex_);
  if (!cpu_) cpu_ = std::make_unique<Backend>(open_device("cpu"));
  return *cpu_;
}

Backend& Runtime::backend_for(double core_seconds, std::optional<int> gpu) {
  constexpr double kGpuStartSeconds = 0.5;
  if (options_.device != "auto") return *first_;
  const std::lock_guard lock(mutex_);
  if (!tried_gpu_ && (gpu || core_seconds / threads_ > kGpuStartSeconds)) {
    tried_gpu_ = true;
    try {
      gpu_ = std::make_unique<Backend>(open_device(fmt::format("cuda:{}", gpu.value_or(0))));
    } catch (const Error& error) {
      if (notice_ && has_nvidia_gpu())
        notice_(fmt::format("the work runs on the CPU, since {}", error.what()));
    }
  }
  return gpu_ ? *gpu_ : *first_;
}

}  // namespace mien::engine
