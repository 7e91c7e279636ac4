#pragma once

// The XMP files beside a photo: a.jpg.xmp, and a.xmp.

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "media/image/metadata.h"
#include "media/xmp/xmp.h"

namespace mien::media {

/// The files that may be `photo`'s sidecars by their names, a.jpg.xmp first. It costs a few calls of stat.
std::vector<std::filesystem::path> find_sidecars(const std::filesystem::path& photo);

/// Null if the sidecar says that it describes another file. Throws, naming it, if it cannot be read.
std::unique_ptr<Xmp> read_sidecar(const std::filesystem::path& sidecar, const std::filesystem::path& photo);

/// How a sidecar that serves this photo alone says that it is turned. One that cannot be read says nothing.
std::optional<Orientation> sidecar_orientation(const std::filesystem::path& photo);

/// The start of a new sidecar: all that the picture's own XMP says, and the caption, keywords and rating from
/// its other metadata. Programs such as digiKam show a sidecar in place of those.
std::unique_ptr<Xmp> new_sidecar(const Metadata& metadata);

/// Replaces the sidecar `found`, or makes a.jpg.xmp if `found` is empty or also serves another picture. The
/// file is either whole or as it was, and keeps its permissions. An error names it.
void write_sidecar(const std::filesystem::path& photo, const std::filesystem::path& found, Xmp& xmp);

}  // namespace mien::media
