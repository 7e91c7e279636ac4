#pragma once

#include <fmt/core.h>

#include "commands/commands.h"
#include "mien/collection.h"
#include "text.h"

namespace mien::cli {

inline Reporting reporting_to(Console& console) {
  return {[&](std::size_t done, std::size_t total) { console.progress(done, total); },
          [&](const std::string& file, const std::string& cause) {
            console.error(fmt::format("{}: {}", file, without_file_prefix(cause, file)));
          }};
}

inline Status status_of(std::size_t done, std::size_t failed) {
  return failed == 0 ? Status::kAllDone : done > 0 ? Status::kSomeFailed : Status::kNothingDone;
}

}  // namespace mien::cli
