#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace mien::gles {

/// A thread that runs its callers' work, one job at a time. The OpenGL ES context lives on it, so the
/// program's own threads keep their own contexts.
class Worker {
 public:
  Worker();
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Waits for `work` to finish, and rethrows its exception.
  void run(const std::function<void()>& work);

 private:
  void serve();

  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  std::exception_ptr error_;
  bool stops_ = false;
  std::thread thread_;
};

}  // namespace mien::gles
