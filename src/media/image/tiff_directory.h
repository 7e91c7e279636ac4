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

  /// A tag's whole number of this index.
  std::optional<std::uint64_t> number(int tag, std::uint64_t index = 0) const;
  /// A tag's bytes, which are none if it is missing.
  std::span<const std::uint8_t> bytes(int tag) const;
  Orientation orientation() const;
  /// Whether it says that it is a smaller copy of another picture.
  bool is_preview() const;

 private:
  struct Values {
    ByteReader first;
    std::uint64_t count;
    std::size_t bytes_each;
  };
  std::optional<Values> find(int tag) const;

  ByteReader file_;
  std::size_t word_;  ///< The bytes of an offset.
  std::uint64_t offset_;
};

/// Whether a file that begins like TIFF holds a camera's sensor data. Its first page is then mostly a
/// thumbnail.
bool is_camera_raw(std::span<const std::uint8_t> tiff);

}  // namespace mien::media
