#include "mien/stop.h"

#include <utility>

#include "base/stop.h"

namespace mien {

StopScope::StopScope(std::stop_token token) : outer_(std::exchange(thread_stop_token(), std::move(token))) {}

StopScope::~StopScope() { thread_stop_token() = std::move(outer_); }

}  // namespace mien
