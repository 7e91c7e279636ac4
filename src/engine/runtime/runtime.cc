#include "engine/runtime/runtime.h"

#include <tbb/info.h>

#include <utility>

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

Runtime::Runtime(const DeviceOptions& options, std::shared_ptr<compute::Device> device)
    : options_(options),
      threads_(count_threads(options.threads)),
      arena_(threads_),
      named_(device ? std::make_unique<WorkspacePool>(std::move(device)) : nullptr) {}

WorkspacePool& Runtime::named_device() {
  const std::lock_guard lock(mutex_);
  if (!named_)
    named_ =
        std::make_unique<WorkspacePool>(open_device(options_.device == "auto" ? "cpu" : options_.device));
  return *named_;
}

WorkspacePool& Runtime::device_for(double core_seconds, const NoticeSink& notice, std::optional<int> gpu) {
  constexpr double kGpuStartSeconds = 0.5;
  const std::lock_guard lock(mutex_);
  if (options_.device == "auto" && !tried_gpu_ && (gpu || core_seconds / threads_ > kGpuStartSeconds)) {
    tried_gpu_ = true;
    try {
      if (has_nvidia_gpu())
        gpu_ = std::make_unique<WorkspacePool>(open_device(fmt::format("cuda:{}", gpu.value_or(0))));
    } catch (const Error& error) {
      if (notice) notice(fmt::format("the work runs on the CPU, since {}", error.what()));
    }
  }
  return gpu_ ? *gpu_ : named_device();
}

WorkspacePool& Runtime::cpu() {
  const std::lock_guard lock(mutex_);
  if (!cpu_) cpu_ = std::make_unique<WorkspacePool>(open_device("cpu"));
  return *cpu_;
}

EngineOptions with_session(EngineOptions options) {
  const Session session =
      options.session ? *options.session : Session(std::make_shared<Session::State>(options.compute));
  options.compute = session.state().options();
  options.session = session;
  return options;
}

}  // namespace mien::engine

namespace mien {

Session::Session() : Session(DeviceOptions()) {}

Session::Session(const DeviceOptions& options) : state_(std::make_shared<State>(options)) {
  state_->named_device();
}

StopScope::StopScope(std::stop_token token) : outer_(std::exchange(thread_stop_token(), std::move(token))) {}

StopScope::~StopScope() { thread_stop_token() = std::move(outer_); }

}  // namespace mien
