#include "relay.h"

#include <nanobind/nanobind.h>

#include <thread>
#include <utility>

#include "mien/stop.h"

namespace mien::python {
namespace {

struct Stopped : std::exception {};

std::exception_ptr failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

}  // namespace

void release_gil_for(const std::function<void()>& work) {
  const SleepAtExit guard;
  PyThreadState* state = PyEval_SaveThread();
  const std::exception_ptr failure = failure_of(work);
  PyEval_RestoreThread(state);
  if (failure) std::rethrow_exception(failure);
}

void Relay::run(const Task& work) {
  constexpr std::chrono::milliseconds kPatience{20};
  std::exception_ptr own_failure;
  std::exception_ptr work_failure;
  std::stop_source stop;
  std::thread helper([&] {
    const StopScope scope(stop.get_token());
    work_failure = failure_of(work);
    const std::lock_guard lock(mutex_);
    done_ = true;
    changed_.notify_all();
  });
  for (bool done = false; !done;) {
    std::vector<Task> tasks;
    release_gil_for([&] {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, kPatience, [&] { return done_ || awaited_ > finished_; });
      tasks.swap(tasks_);
      done = done_;
    });
    if (!own_failure) {
      own_failure = failure_of([&] {
        const SleepAtExit guard;
        for (const Task& task : tasks) task();
        if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
      });
    }
    const std::lock_guard lock(mutex_);
    failed_ = own_failure != nullptr;
    if (failed_) stop.request_stop();
    finished_ += tasks.size();
    changed_.notify_all();
  }
  helper.join();
  if (own_failure || work_failure) std::rethrow_exception(own_failure ? own_failure : work_failure);
}

void Relay::post(Task task) {
  const std::lock_guard lock(mutex_);
  if (failed_) throw Stopped();
  tasks_.push_back(std::move(task));
  ++posted_;
}

void Relay::call(Task task) {
  std::unique_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  const std::size_t ticket = awaited_ = ++posted_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return finished_ >= ticket; });
  if (failed_) throw Stopped();
}

}  // namespace mien::python
