#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_reader.h"
#include "media/image/orientation.h"

namespace mien::media {

/// The table of contents of a HEIC or AVIF file, read without libheif.
struct HeifItems {
  /// The part of the coded pixels that is shown.
  struct Crop {
    double width = 0;
    double height = 0;
    double right = 0;  ///< The crop centre's offset from the picture's centre.
    double down = 0;
  };

  struct Item {
    std::string_view type;                ///< Such as "hvc1", "av01", "grid" or "mime".
    const std::uint8_t* flags = nullptr;  ///< Points into the file. The lowest bit hides the item.
    bool is_alpha = false;
    bool is_xmp = false;
    bool is_deflated = false;
    std::vector<std::uint64_t> subjects;  ///< The items that this one describes, or is the alpha of.
    std::vector<std::span<const std::uint8_t>> extents;
    std::uint64_t width = 0;  ///< As coded, before any cropping or rotation.
    std::uint64_t height = 0;
    std::optional<Crop> crop;
    std::vector<ByteReader> colour_boxes;  ///< The bodies of its `colr` properties.
    /// From the container. The EXIF orientation only repeats it.
    Orientation orientation = Orientation::kUpright;
  };

  std::map<std::uint64_t, Item> items;  ///< Empty in a file that holds only a sequence.
  /// The types of all references, except those from a picture to its tiles or layers. They point into the
  /// file.
  std::vector<std::string_view> side_references;
  std::uint64_t primary = 0;
};

/// Throws if the table, or any item's data, is cut off. `format` names the file's format in that message.
HeifItems read_heif_items(std::span<const std::uint8_t> bytes, const char* format);

}  // namespace mien::media
