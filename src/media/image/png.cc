#include <png.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <new>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/stop.h"
#include "media/image/codecs.h"
#include "media/image/encode.h"
#include "media/image/longjmp_guard.h"

namespace mien::media {
namespace {

class PngDecoder {
 public:
  explicit PngDecoder(std::span<const std::uint8_t> bytes) : unread_(bytes) {}
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;

  StoredPicture decode(Alpha alpha) {
    run([&] { read_header(); });
    Image image(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    int passes = 0;
    run([&] { passes = ask_for_rgb(image, alpha); });
    for (int row = 0; row < passes * image.height(); ++row) {
      throw_if_stopped();
      run([&] { png_read_row(png_, image.row(row % image.height()), nullptr); });
    }
    // EXIF may follow the pixels. They are complete, so damage from here on does not fail the picture.
    std::ignore = finishes(target_, [&] { png_read_end(png_, info_); });
    return {std::move(image), orientation()};
  }

 private:
  template <typename Calls>
  void run(const Calls& calls) {
    if (finishes(target_, calls)) return;
    if (input_ended_) fail("the PNG data is cut off");
    fail("the PNG data is damaged ({})", message_.data());
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& self = *static_cast<PngDecoder*>(png_get_error_ptr(png));
    std::snprintf(self.message_.data(), self.message_.size(), "%s", message);
    std::longjmp(self.target_, 1);
  }

  static void on_read(png_structp png, png_bytep to, std::size_t count) {
    auto& self = *static_cast<PngDecoder*>(png_get_io_ptr(png));
    self.input_ended_ = count > self.unread_.size();
    if (self.input_ended_) std::longjmp(self.target_, 1);
    std::memcpy(to, self.unread_.data(), count);
    self.unread_ = self.unread_.subspan(count);
  }

  void read_header() {
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, on_read);
    // Image has tighter limits, with clearer errors.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Text and colour profiles are skipped without being inflated.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT, reinterpret_cast<png_const_bytep>("eXIf"),
                                1);
    png_read_info(png_, info_);
  }

  /// Returns the number of passes over the rows.
  int ask_for_rgb(const Image& image, Alpha alpha) {
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_gray_to_rgb(png_);
    const png_color_16 white = {0, 255, 255, 255, 255};
    alpha == Alpha::kDrop ? png_set_strip_alpha(png_)
                          : png_set_background(png_, &white, PNG_BACKGROUND_GAMMA_SCREEN, 0, 1);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != image.row_bytes()) png_error(png_, "unexpected pixel layout");
    return passes;
  }

  Orientation orientation() const {
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png_, info_, &size, &exif) == 0) return Orientation::kUpright;
    return exif_orientation({exif, size});
  }

  std::span<const std::uint8_t> unread_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::jmp_buf target_{};
  std::array<char, 200> message_{};
  bool input_ended_ = false;
};

struct Encoder {
  png_structp png = nullptr;
  png_infop info = nullptr;
  std::jmp_buf target{};
  std::vector<std::uint8_t> bytes;

  Encoder() = default;
  ~Encoder() { png_destroy_write_struct(&png, &info); }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  static void on_error(png_structp png, png_const_charp /*message*/) {
    std::longjmp(static_cast<Encoder*>(png_get_error_ptr(png))->target, 1);
  }

  static void on_write(png_structp png, png_bytep from, std::size_t count) {
    auto& bytes = static_cast<Encoder*>(png_get_io_ptr(png))->bytes;
    bytes.insert(bytes.end(), from, from + count);
  }

  void write(const Image& image) {
    png = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_write_fn(png, this, on_write, [](png_structp) {});
    png_set_IHDR(png, info, image.width(), image.height(), 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // Photos gain from the prediction filter, but almost nothing from a higher compression level.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_level(png, 1);
    png_write_info(png, info);
    for (int y = 0; y < image.height(); ++y) png_write_row(png, image.row(y));
    png_write_end(png, nullptr);
  }
};

}  // namespace

StoredPicture decode_png(std::span<const std::uint8_t> bytes, Alpha alpha) {
  return PngDecoder(bytes).decode(alpha);
}

std::vector<std::uint8_t> encode_png(const Image& image) {
  Encoder encoder;
  if (!finishes(encoder.target, [&] { encoder.write(image); })) {
    fail(kResource, "the picture ({}x{}) cannot be written as PNG", image.width(), image.height());
  }
  return std::move(encoder.bytes);
}

}  // namespace mien::media
