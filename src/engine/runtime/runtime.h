#pragma once

#include <tbb/task_arena.h>

#include <map>
#include <optional>

#include "base/stop.h"
#include "engine/runtime/workspace_pool.h"
#include "mien/options.h"
#include "mien/stop.h"

namespace mien {
namespace engine {

/// What a Session holds: threads, devices, and whatever has been prepared for them.
class Runtime {
 public:
  /// Opens no device yet. `device`, if given, takes the place of the one that the options name.
  explicit Runtime(const DeviceOptions& options, std::shared_ptr<compute::Device> device = {});

  const DeviceOptions& options() const { return options_; }
  int threads() const { return threads_; }

  /// The device that the options name; for `auto`, the CPU. Throws if it cannot be used.
  WorkspacePool& named_device();
  /// The device for a job that would take one CPU core this long, and whose pictures may be on a GPU.
  /// `notice` hears why `auto` cannot use the machine's GPU.
  WorkspacePool& device_for(double core_seconds, const NoticeSink& notice = {}, std::optional<int> gpu = {});
  /// For the operations that another device lacks.
  WorkspacePool& cpu();

  /// Runs `work` so that all the parallel work within it shares this runtime's threads. It keeps the caller's
  /// stop token on whichever thread it runs, and takes on no other caller's tasks while it waits.
  template <typename Work>
  void execute(const Work& work) {
    arena_.execute([&work, token = thread_stop_token()] {
      const StopScope scope(token);
      tbb::this_task_arena::isolate(work);
    });
  }

  /// What `make` returns, a shared pointer. It is called only the first time for each key.
  template <typename Make>
  auto cached(const std::string& key, const Make& make) {
    using Pointer = decltype(make());
    std::unique_lock lock(mutex_);
    CacheEntry& entry = cache_[key];
    lock = std::unique_lock(entry.mutex, std::defer_lock);  // Other keys need not wait for `make`.
    lock.lock();
    if (!entry.value) entry.value = std::make_shared<Pointer>(make());
    return *std::static_pointer_cast<Pointer>(entry.value);
  }

 private:
  struct CacheEntry {
    std::recursive_mutex mutex;
    std::shared_ptr<void> value;
  };

  DeviceOptions options_;
  int threads_;
  tbb::task_arena arena_;
  std::recursive_mutex mutex_;
  std::unique_ptr<WorkspacePool> named_;
  bool tried_gpu_ = false;
  std::unique_ptr<WorkspacePool> gpu_;
  std::unique_ptr<WorkspacePool> cpu_;
  // Last, since what it holds must go before the devices.
  std::map<std::string, CacheEntry> cache_;
};

/// `options` with a session, which is a new one unless they had one, and with that session's `compute`.
EngineOptions with_session(EngineOptions options);

}  // namespace engine

class Session::State : public engine::Runtime {
  using Runtime::Runtime;
};

}  // namespace mien
