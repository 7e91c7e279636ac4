#pragma once

// The one scan of a baseline JPEG, for the code that walks it without libjpeg.

#include <memory>

#include "base/portable.h"
#include "base/stop.h"
#include "media/image/jpeg_codes.h"
#include "media/image/plain_jpeg.h"

namespace mien::media {

struct JpegComponent {
  JpegCodes dc;
  JpegCodes ac;
  std::array<std::uint16_t, kBlockCoefficients> quantizers;  ///< Row by row.
};

struct JpegScan {
  PlainJpeg picture;
  std::vector<JpegComponent> components;  ///< Luma, and either two of chroma or none.
  Size luma_blocks;  ///< In a minimum coded unit, which has one block of each chroma. 1x1, 2x1 or 2x2.
  std::int64_t restart_interval = 0;

  Size unit_size() const { return {kBlockSide * luma_blocks.width, kBlockSide * luma_blocks.height}; }
  Size units() const {
    return {divide_up(picture.stored.width, unit_size().width),
            divide_up(picture.stored.height, unit_size().height)};
  }

  /// Takes the data from `file_rest`, where it begins. Returns false unless the restart markers are in order,
  /// and the end marker follows.
  bool take_data(std::span<const std::uint8_t> file_rest);
  JpegBlockReader reader_at(std::int64_t position) const { return {data_.get(), position}; }

  /// Calls `read_unit(reader, dcs, column, row)` for each unit in turn, until that returns false. Returns
  /// whether all were read, and filled the data exactly.
  template <typename ReadUnit>
  bool walk(const ReadUnit& read_unit) const {
    const auto [columns, rows] = units();
    auto end = interval_ends_.begin();
    JpegBlockReader reader = reader_at(0);
    std::array<std::int16_t, 3> dcs = {};
    std::int64_t until_restart = restart_interval;
    for (int row = 0; row < rows; ++row) {
      throw_if_stopped();
      for (int column = 0; column < columns; ++column) {
        if (restart_interval > 0 && until_restart-- == 0) {
          if (reader.position() + 8 <= *end) return false;
          reader = reader_at(*end++);
          dcs = {};
          until_restart = restart_interval - 1;
        }
        if (!read_unit(reader, dcs, column, row) || reader.position() > *end) return false;
      }
    }
    return reader.position() + 8 > *end;
  }

 private:
  std::unique_ptr<char[]> data_;             // Without byte stuffing and markers.
  std::vector<std::int64_t> interval_ends_;  // In bits.
};

/// Empty unless the file is a PlainJpeg in all but its codes, which only a walk can check, and has at least
/// `least_pixels`.
std::optional<JpegScan> read_jpeg_scan(std::span<const std::uint8_t> bytes, std::int64_t least_pixels = 0);

}  // namespace mien::media
