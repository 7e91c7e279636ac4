#include "backends/gles/worker.h"

#include <utility>

namespace mien::gles {

Worker::Worker() : thread_([this] { serve(); }) {}

Worker::~Worker() {
  run([&] { stops_ = true; });
  thread_.join();
}

void Worker::run(const std::function<void()>& work) {
  const std::lock_guard turn(turn_);
  std::unique_lock lock(mutex_);
  work_ = &work;
  changed_.notify_one();
  changed_.wait(lock, [&] { return work_ == nullptr; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Worker::serve() {
  std::unique_lock lock(mutex_);
  while (!stops_) {
    changed_.wait(lock, [&] { return work_ != nullptr; });
    try {
      (*work_)();
    } catch (...) {
      error_ = std::current_exception();
    }
    work_ = nullptr;
    changed_.notify_one();
  }
}

}  // namespace mien::gles
