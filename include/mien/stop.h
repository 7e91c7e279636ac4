#pragma once

#include <stop_token>

#include "mien/export.h"

namespace mien {

/// Lets another thread end this thread's work on pictures, even within one huge picture. While the scope
/// lives, a call throws Error soon after a stop is requested.
class MIEN_API StopScope {
 public:
  explicit StopScope(std::stop_token token);
  ~StopScope();
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

 private:
  std::stop_token outer_;
};

}  // namespace mien
