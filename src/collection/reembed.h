#pragma once

#include "gallery/file.h"
#include "mien/collection.h"

namespace mien::collection {

/// As Collection::reembed describes it, in one transaction.
std::size_t reembed_faces(gallery::File& file, const EngineOptions& options, const Reporting& reporting);

}  // namespace mien::collection
