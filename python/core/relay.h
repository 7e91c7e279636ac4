#pragma once

// How the library's work stays clear of the GIL.

#include <Python.h>
#include <unistd.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <type_traits>
#include <vector>

namespace mien::python {

/// At exit, Python ends a daemon thread by unwinding its stack, which holds objects that need the GIL and
/// threads that are still at work. Around whatever may wait for the GIL, this makes such a thread sleep
/// instead.
class SleepAtExit {
 public:
  SleepAtExit() = default;
  SleepAtExit(const SleepAtExit&) = delete;
  SleepAtExit& operator=(const SleepAtExit&) = delete;
  ~SleepAtExit() {
    while (was_running_ && Py_IsInitialized() == 0) pause();
  }

 private:
  bool was_running_ = Py_IsInitialized() != 0;
};

/// For brief work that calls nothing back.
void release_gil_for(const std::function<void()>& work);

template <typename Work>
auto without_gil(const Work& work) {
  std::optional<std::invoke_result_t<Work>> result;
  release_gil_for([&] { result.emplace(work()); });
  return *std::move(result);
}

/// Runs long work on a thread of its own. The caller's thread runs the Python code that the work sends back,
/// and hears Ctrl-C. So the library's threads never wait for the GIL.
class Relay {
 public:
  using Task = std::function<void()>;

  /// Throws what a task or a signal handler threw, or else what `work` did.
  void run(const Task& work);

  // For the work. A task owns no Python object. Both throw once a task has failed, which ends the work.
  /// The task runs soon, in order.
  void post(Task task);
  /// Waits for the task.
  void call(Task task);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> tasks_;
  std::size_t posted_ = 0;
  std::size_t finished_ = 0;
  std::size_t awaited_ = 0;
  bool done_ = false;
  bool failed_ = false;
};

/// For work on one picture, which is usually brief but which Ctrl-C must be able to end.
template <typename Work>
auto interruptibly(const Work& work) {
  std::optional<std::invoke_result_t<Work>> result;
  Relay().run([&] { result.emplace(work()); });
  return *std::move(result);
}

}  // namespace mien::python
