#pragma once

#include <memory>

#include "mien/export.h"

namespace mien {

struct DeviceOptions;

/// Threads, devices and prepared models. Every object and call has a session of its own, unless
/// `EngineOptions::session` gives it one to share. Sharing keeps one copy of each network and one limit on
/// threads. Copies are handles to the same session, and any number of threads may use it.
class MIEN_API Session {
 public:
  Session();
  /// Throws if the device cannot be used.
  explicit Session(const DeviceOptions& options);

  class State;  ///< Private to the library.
  explicit Session(std::shared_ptr<State> state) : state_(std::move(state)) {}
  State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

}  // namespace mien
