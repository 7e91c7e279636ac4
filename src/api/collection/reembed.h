#pragma once

#include "mien/collection.h"
#include "store/gallery_file.h"

namespace mien::collection {

/// As Collection::reembed describes it, in one transaction.
std::size_t reembed_faces(store::GalleryFile& file, const EngineOptions& options, const Reporting& reporting);

}  // namespace mien::collection
