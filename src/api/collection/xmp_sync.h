#pragma once

// Copies names between a gallery and the XMP of its photos.

#include "api/collection/file_scan.h"
#include "engine/pipeline/recognizer.h"
#include "media/xmp/regions.h"
#include "mien/collection.h"
#include "store/photo_faces.h"

namespace mien::collection {

/// For each box, the name that a region gives it; empty if there is none that a gallery can hold.
std::vector<store::Tag> tags_for(std::span<const media::Region> regions, std::span<const Box> boxes);

/// As in store::SidecarState.
int sidecar_orientation(std::span<const std::uint8_t> picture, const DiskFile& file);

/// Reads a stored photo's tags anew, and returns the change that applies them; nothing if the sidecar now
/// turns the photo another way, so that it must be searched again. Throws if the tags are unreadable.
store::GalleryFile::Work retag(const DiskFile& file, const store::PhotoRecord& photo,
                               bool sidecar_is_stale = false);

/// Paths that are not stored photos are skipped.
XmpSummary write_tags(engine::Recognizer& recognizer, std::span<const std::string> paths,
                      const Reporting& reporting);

}  // namespace mien::collection
