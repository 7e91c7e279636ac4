#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/byte_reader.h"
#include "media/image/orientation.h"

namespace mien::media {

/// The tags of one page of a TIFF or BigTIFF file, read without libtiff. Throws where the file is cut off.
class TiffDirectory {
 public:
  /// The first page.
  explicit TiffDirectory(std::span<const std::uint8_t> bytes);

  /// Another directory of the same file.
  TiffDirectory at(std::uint64_t offset) const;
  std::optional<TiffDirectory> next() const;

  /// A tag's integer value at `index`.
  std::optional<std::uint64_t> number(int tag, std::uint64_t index = 0) const;
  /// A tag's bytes; empty if the tag is missing.
  std::span<const std::uint8_t> bytes(int tag) const;
  Orientation orientation() const;
  /// Whether the page is marked as a reduced-resolution copy of another picture.
  bool is_preview() const;

 private:
  struct Values {
    ByteReader first;
    std::uint64_t count;
    std::size_t bytes_each;
  };
  std::optional<Values> find(int tag) const;

  ByteReader file_;
  std::size_t word_;  ///< The size of an offset, in bytes.
  std::uint64_t offset_;
};

/// Whether a file that begins like TIFF holds a camera's sensor data. Its first page is then usually a
/// thumbnail.
bool is_camera_raw(std::span<const std::uint8_t> tiff);

}  // namespace mien::media
