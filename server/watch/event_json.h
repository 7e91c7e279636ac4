#pragma once

#include <array>
#include <string>
#include <string_view>

#include "mien/watch.h"
#include "output/value.h"

namespace mien::server {

/// By WatchEvent::Kind.
inline constexpr std::array<std::string_view, 5> kWatchEventNames = {"arrived", "named", "left", "connected",
                                                                     "lost"};

/// An event on its way to the outputs.
struct WatchReport {
  WatchEvent event;
  std::string id;  ///< No other event has it, in this run or another.

  std::string_view name() const { return kWatchEventNames.at(static_cast<std::size_t>(event.kind)); }
  bool is_about_camera() const { return event.visit == 0; }
  /// The JSON that all outputs share.
  cli::Members members() const;
};

}  // namespace mien::server
