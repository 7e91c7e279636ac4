#pragma once

// Names between a gallery and the XMP of its photos.

#include "collection/disk.h"
#include "collection/workshop.h"
#include "media/regions.h"
#include "mien/collection.h"

namespace mien::collection {

/// For each box, the name that a region gives it; empty if there is none that a gallery can hold.
std::vector<std::string> tags_for(std::span<const media::Region> regions, std::span<const Box> boxes);

/// Reads a stored photo's tags anew, and returns the change that follows them. Throws if they are unreadable.
gallery::File::Work retag(const DiskFile& file, Size shown);

/// `paths` that are no stored photos are passed over.
XmpSummary write_tags(Workshop& workshop, std::span<const std::string> paths, const Reporting& reporting);

}  // namespace mien::collection
