#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace mien::gles {

/// A thread that does its callers' work, one at a time. With a context on it, a program's own threads keep
/// whatever contexts they have.
class Worker {
 public:
  Worker();
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Waits for it, and throws what it throws.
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
