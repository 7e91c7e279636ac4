#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

// This needs <cstdio> first.
#include <jpeglib.h>

// The message codes depend on the configuration that <jpeglib.h> brings.
#include <jerror.h>

#include "base/error.h"
#include "base/stop.h"
#include "media/image/codecs.h"
#include "media/image/encode.h"
#include "media/image/jpeg_scan.h"
#include "media/image/longjmp_guard.h"

namespace mien::media {
namespace {

/// Encoders write about ten. Each costs a pass over the whole picture, however few bytes it has.
constexpr int kMaxScans = 100;
constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kCmyk = 4;
constexpr int kQuality = 92;

/// Whether the data has ended, with at most an eighth of the scan's rows to go.
bool ends_in_last_rows(const jpeg_decompress_struct& info) {
  return info.unread_marker == JPEG_EOI &&
         8 * (info.total_iMCU_rows - info.input_iMCU_row) <= info.total_iMCU_rows;
}

/// Turns libjpeg's errors, and those of its warnings that mean lost pixels, into a longjmp. Prints nothing.
struct ErrorHandler : jpeg_error_mgr {
  std::jmp_buf target{};
  bool input_ended = false;  ///< libjpeg read past the end, and inserted an end marker.
  bool lacks_last_rows = false;
  bool too_many_scans = false;

  ErrorHandler() : jpeg_error_mgr{} {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr info) { std::longjmp(of(info).target, 1); };
    emit_message = [](j_common_ptr info, int /*level*/) {
      const int code = info->err->msg_code;
      if (code == JWRN_JPEG_EOF) of(info).input_ended = true;
      if (code != JWRN_HIT_MARKER && code != JWRN_HUFF_BAD_CODE && code != JWRN_MUST_RESYNC) return;
      if (!ends_in_last_rows(*reinterpret_cast<j_decompress_ptr>(info))) info->err->error_exit(info);
      of(info).lacks_last_rows = true;
    };
  }

  static ErrorHandler& of(j_common_ptr info) { return *static_cast<ErrorHandler*>(info->err); }

  std::string message() {
    jpeg_common_struct info{.err = this};
    std::array<char, JMSG_LENGTH_MAX> text{};
    format_message(&info, text.data());
    return text.data();
  }
};

void limit_scans(j_common_ptr info) {
  if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number <= kMaxScans) return;
  ErrorHandler::of(info).too_many_scans = true;
  info->err->error_exit(info);
}

class JpegDecoder {
 public:
  JpegDecoder() { info_.err = &errors_; }
  ~JpegDecoder() { jpeg_destroy_decompress(&info_); }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  StoredPicture decode(std::span<const std::uint8_t> bytes, int reduction) {
    read_header(bytes);
    info_.scale_denom = reduction;
    run([&] { jpeg_calc_output_dimensions(&info_); });
    StoredPicture picture{Image(info_.output_width, info_.output_height), orientation()};

    const bool inks = info_.num_components == kCmyk;
    info_.out_color_space = inks ? JCS_CMYK : JCS_RGB;
    run([&] { jpeg_start_decompress(&info_); });
    if (inks) {
      read_cmyk(picture.image);
    } else {
      read_rgb(picture.image);
    }
    // Whatever follows the last pixel is left unread, so it cannot fail the picture.
    if ((errors_.input_ended || errors_.lacks_last_rows) && !has_every_scan())
      fail("the JPEG data is cut off");
    if (errors_.lacks_last_rows)
      picture.warning = "the JPEG data ends early, so its last rows are incomplete";
    return picture;
  }

  std::optional<JpegScan> read_scan(std::span<const std::uint8_t> bytes, std::int64_t least_pixels) {
    constexpr JDIMENSION kShortestSide = 64;
    constexpr JDIMENSION kLongestSide = 16'384;
    read_header(bytes);
    const auto [shorter, longer] = std::minmax(info_.image_width, info_.image_height);
    if (shorter < kShortestSide || longer > kLongestSide || std::int64_t{shorter} * longer < least_pixels ||
        !has_plain_scan())
      return std::nullopt;
    JpegScan scan;
    scan.picture = {{static_cast<int>(info_.image_width), static_cast<int>(info_.image_height)},
                    orientation()};
    scan.luma_blocks = {info_.max_h_samp_factor, info_.max_v_samp_factor};
    scan.restart_interval = info_.restart_interval;
    const auto codes_of = [](const JHUFF_TBL* table, bool is_ac) {
      return table != nullptr ? JpegCodes(std::span(table->bits).subspan<1>(), table->huffval, is_ac)
                              : JpegCodes();
    };
    for (const jpeg_component_info& part : std::span(info_.comp_info, info_.num_components)) {
      scan.components.push_back({codes_of(info_.dc_huff_tbl_ptrs[part.dc_tbl_no], false),
                                 codes_of(info_.ac_huff_tbl_ptrs[part.ac_tbl_no], true),
                                 std::to_array(info_.quant_tbl_ptrs[part.quant_tbl_no]->quantval)});
    }
    if (!scan.take_data({info_.src->next_input_byte, info_.src->bytes_in_buffer})) return std::nullopt;
    return scan;
  }

 private:
  void read_header(std::span<const std::uint8_t> bytes) {
    run([&] {
      jpeg_create_decompress(&info_);
      info_.progress = &progress_;
      jpeg_mem_src(&info_, bytes.data(), bytes.size());
      jpeg_save_markers(&info_, kExifMarker, 0xFFFF);
      jpeg_read_header(&info_, TRUE);
    });
  }

  bool has_plain_scan() const {
    const bool is_grey = info_.jpeg_color_space == JCS_GRAYSCALE;
    if (info_.Ss != 0 || info_.Se != DCTSIZE2 - 1 || info_.Ah != 0 || info_.Al != 0) return false;
    if (info_.progressive_mode != FALSE || info_.arith_code != FALSE || info_.data_precision != 8 ||
        info_.comps_in_scan != info_.num_components || (!is_grey && info_.jpeg_color_space != JCS_YCbCr)) {
      return false;
    }
    for (int c = 0; c < info_.num_components; ++c) {
      const jpeg_component_info& part = info_.comp_info[c];
      const int most = c == 0 && !is_grey ? 2 : 1;
      if (info_.cur_comp_info[c] != &part || part.h_samp_factor > most ||
          part.v_samp_factor > part.h_samp_factor || part.dc_tbl_no > 1 || part.ac_tbl_no > 1 ||
          part.quant_tbl_no >= NUM_QUANT_TBLS || info_.quant_tbl_ptrs[part.quant_tbl_no] == nullptr) {
        return false;
      }
    }
    return true;
  }

  template <typename Calls>
  void run(const Calls& calls) {
    if (finishes(errors_.target, calls)) return;
    if (errors_.too_many_scans) fail("the JPEG has more than the limit of {} scans", kMaxScans);
    if (errors_.input_ended) fail("the JPEG data is cut off");
    if (errors_.msg_code == JWRN_HIT_MARKER) fail("the JPEG data is cut off or damaged");
    if (errors_.msg_code == JERR_IMAGE_TOO_BIG) check_image_size(info_.image_width, info_.image_height);
    fail("the JPEG data cannot be decoded ({})", errors_.message());
  }

  Orientation orientation() const {
    for (const jpeg_marker_struct* marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const std::span<const std::uint8_t> block(marker->data, marker->data_length);
      if (has_exif_prefix(block)) return exif_orientation(block);
    }
    return Orientation::kUpright;
  }

  void read_rgb(Image& image) {
    std::vector<JSAMPROW> rows(image.height());
    for (int y = 0; y < image.height(); ++y) rows[y] = image.row(y);
    while (info_.output_scanline < info_.output_height) {
      throw_if_stopped();
      run([&] {
        jpeg_read_scanlines(&info_, &rows[info_.output_scanline],
                            info_.output_height - info_.output_scanline);
      });
    }
  }

  /// CMYK is read as inverted (255 is no ink), which is how Adobe writes them and everyone reads them.
  void read_cmyk(Image& image) {
    const std::size_t width = image.width();
    std::vector<std::uint8_t> inks(width * kCmyk);
    JSAMPROW row = inks.data();
    for (int y = 0; y < image.height(); ++y) {
      run([&] { jpeg_read_scanlines(&info_, &row, 1); });
      std::uint8_t* rgb = image.row(y);
      for (std::size_t x = 0; x < width; ++x) {
        const std::uint8_t* pixel = &inks[x * kCmyk];
        for (int c = 0; c < kRgb; ++c) rgb[x * kRgb + c] = (pixel[c] * pixel[kCmyk - 1] + 127) / 255;
      }
    }
  }

  /// Distinguishes a file that lacks only its end marker from one that stops between two scans.
  bool has_every_scan() const {
    // An arithmetic decoder takes any end of its data as the intended one.
    if (info_.arith_code != FALSE) return false;
    for (int c = 0; c < info_.num_components; ++c) {
      if (info_.comp_info[c].quant_table == nullptr) return false;  // Set by the component's first scan.
      const auto lacks_bits = [](int lowest_known_bit) { return lowest_known_bit != 0; };
      if (info_.progressive_mode != FALSE && std::ranges::any_of(info_.coef_bits[c], lacks_bits))
        return false;
    }
    return true;
  }

  ErrorHandler errors_;
  jpeg_progress_mgr progress_{.progress_monitor = limit_scans};
  jpeg_decompress_struct info_{};
};

/// Collects libjpeg's output through a fixed buffer.
struct Destination : jpeg_destination_mgr {
  std::vector<std::uint8_t> bytes;
  std::array<std::uint8_t, 1 << 14> buffer{};

  Destination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr info) { of(info).keep(0); };
    empty_output_buffer = [](j_compress_ptr info) -> boolean {
      of(info).keep(of(info).buffer.size());
      return TRUE;
    };
    term_destination = [](j_compress_ptr info) {
      of(info).keep(of(info).buffer.size() - of(info).free_in_buffer);
    };
  }

  static Destination& of(j_compress_ptr info) { return *static_cast<Destination*>(info->dest); }

  void keep(std::size_t count) {
    bytes.insert(bytes.end(), buffer.data(), buffer.data() + count);
    next_output_byte = buffer.data();
    free_in_buffer = buffer.size();
  }
};

}  // namespace

StoredPicture decode_jpeg(std::span<const std::uint8_t> bytes, int reduction) {
  return JpegDecoder().decode(bytes, reduction);
}

std::optional<JpegScan> read_jpeg_scan(std::span<const std::uint8_t> bytes, std::int64_t least_pixels) {
  try {
    return JpegDecoder().read_scan(bytes, least_pixels);
  } catch (const Error&) {
    return std::nullopt;
  }
}

namespace {

std::vector<std::uint8_t> compress_jpeg(const Image& image, int quality, bool compact) {
  ErrorHandler errors;
  Destination destination;
  jpeg_compress_struct info{.err = &errors};
  const std::unique_ptr<jpeg_compress_struct, decltype(&jpeg_destroy_compress)> owner(&info,
                                                                                      jpeg_destroy_compress);
  const bool encoded = finishes(errors.target, [&] {
    jpeg_create_compress(&info);
    info.dest = &destination;
    info.image_width = image.width();
    info.image_height = image.height();
    info.input_components = kRgb;
    info.in_color_space = JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, quality, TRUE);
    info.comp_info[0].h_samp_factor = info.comp_info[0].v_samp_factor = compact ? 2 : 1;
    info.optimize_coding = compact ? TRUE : FALSE;
    jpeg_start_compress(&info, TRUE);
    for (int y = 0; y < image.height(); ++y) {
      auto* row = const_cast<JSAMPROW>(image.row(y));  // Only read.
      jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
  });
  if (!encoded) fail(kResource, "the picture cannot be written as JPEG ({})", errors.message());
  return std::move(destination.bytes);
}

}  // namespace

std::vector<std::uint8_t> encode_jpeg(const Image& image) { return compress_jpeg(image, kQuality, false); }

std::vector<std::uint8_t> encode_compact_jpeg(const Image& image, int quality) {
  return compress_jpeg(image, quality, true);
}

}  // namespace mien::media
