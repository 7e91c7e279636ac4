#pragma once

#include <tbb/task_arena.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "compute/scratch.h"
#include "mien/options.h"

namespace mien::engine {

/// An open device, and the workspaces that its callers take turns with.
class Backend {
 public:
  explicit Backend(std::shared_ptr<compute::Device> device) : device_(std::move(device)) { reset_limit(); }

  const compute::Device& device() const { return *device_; }

  /// A workspace on loan, which comes back when the pointer goes. Waits if the device has its fill of
  /// batches.
  std::shared_ptr<compute::Workspace> borrow(int threads);

  /// For when the device's memory has run out: frees the idle workspaces, and lends fewer at once from now
  /// on.
  void halve_limit();
  /// Lends as many as the device can keep busy again.
  void reset_limit();
  bool is_at_minimum();

 private:
  std::shared_ptr<compute::Device> device_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<compute::Workspace>> idle_;
  int on_loan_ = 0;
  int limit_ = 0;
};

/// The threads and devices that one set of options allows.
class Runtime {
 public:
  /// A device that is asked for by name is opened at once, so that it fails early. `device`, if given,
  /// takes its place. `notice` hears why `auto` cannot use the machine's GPU.
  explicit Runtime(const DeviceOptions& options, NoticeSink notice = {},
                   std::shared_ptr<compute::Device> device = {});

  int threads() const { return threads_; }
  Precision precision() const { return options_.precision; }

  /// The device for a job that would take one CPU core this long, and whose pictures may be on a GPU.
  Backend& backend_for(double core_seconds, std::optional<int> gpu = {});

  /// Takes the stages that another device lacks.
  Backend& cpu();

  /// Runs `work` so that all the parallel work within it shares this runtime's threads.
  template <typename Work>
  void execute(const Work& work) {
    arena_.execute(work);
  }

 private:
  DeviceOptions options_;
  NoticeSink notice_;
  int threads_;
  tbb::task_arena arena_;
  std::unique_ptr<Backend> first_;  // The named device, or for `auto` the CPU.
  std::mutex mutex_;
  bool tried_gpu_ = false;
  std::unique_ptr<Backend> gpu_;
  std::unique_ptr<Backend> cpu_;
};

}  // namespace mien::engine
