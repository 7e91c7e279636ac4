#pragma once

// A finding on its way between processes. It is never stored, so only the version that wrote it reads it.

#include "collection/intake.h"

namespace mien::collection {

struct Report {
  std::string file;
  std::string method;  ///< The models and options.
  Finding finding;     ///< Of its faces, only what a gallery keeps.
};

std::string encode_report(const Report& report);
/// Throws if it is damaged, or another version's.
Report decode_report(std::string_view bytes);

}  // namespace mien::collection
