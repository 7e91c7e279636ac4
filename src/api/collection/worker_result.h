#pragma once

// One photo's result, serialised for another process. It is never stored, so only the version that wrote it
// reads it.

#include "api/collection/extract_faces.h"

namespace mien::collection {

struct WorkerResult {
  std::string file;
  std::string method;          ///< The models and options.
  PhotoExtraction extraction;  ///< Of its faces, only what a gallery keeps.
};

std::string encode_result(const WorkerResult& report);
/// Throws if it is damaged, or another version's.
WorkerResult decode_result(std::string_view bytes);

}  // namespace mien::collection
