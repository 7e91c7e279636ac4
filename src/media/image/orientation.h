#pragma once

#include <cstdint>
#include <span>

#include "base/geometry.h"
#include "base/image.h"

namespace mien::media {

/// What must be done to the stored pixels to display them. The values are those of the EXIF tag.
enum class Orientation {
  kUpright = 1,
  kMirror,  ///< Left and right change places.
  kHalfTurn,
  kFlip,  ///< Top and bottom change places.
  kTranspose,
  kTurnClockwise,
  kTransverse,  ///< A reflection in the diagonal from top right to bottom left.
  kTurnAnticlockwise,
};

/// An invalid value means upright.
Orientation orientation_of_tag(std::uint64_t value);

/// Reads an EXIF block, with or without JPEG's "Exif" prefix. A missing or damaged tag means upright.
Orientation exif_orientation(std::span<const std::uint8_t> exif);

/// Whether the block begins with the prefix that marks EXIF among a JPEG's APP1 segments.
bool has_exif_prefix(std::span<const std::uint8_t> block);

inline Size shown_size(Size stored, Orientation orientation) {
  return orientation >= Orientation::kTranspose ? Size{stored.height, stored.width} : stored;
}

/// Maps displayed pixels to stored ones.
Transform stored_from_shown(Size stored, Orientation orientation);

Image upright(Image stored, Orientation orientation);

}  // namespace mien::media
