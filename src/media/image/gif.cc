#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "base/library.h"
#include "media/image/codecs.h"

namespace mien::media {
namespace {

const Library& giflib() {
  static const Library library("libgif.so.7", "For GIF, run: apt-get install libgif7");
  return library;
}

class GifDecoder {
 public:
  explicit GifDecoder(std::span<const std::uint8_t> bytes) : unread_(bytes) {}
  ~GifDecoder() { close_(file_, nullptr); }
  GifDecoder(const GifDecoder&) = delete;
  GifDecoder& operator=(const GifDecoder&) = delete;

  /// The first frame, which may cover only part of the screen, or reach past it.
  Image decode(Alpha alpha) {
    int error = 0;
    file_ = MIEN_FUNCTION(gif_, DGifOpen)(this, on_read, &error);
    if (file_ == nullptr) fail_with(error);
    find_first_frame();
    const GifImageDesc& frame = file_->Image;
    check_image_size(frame.Width, frame.Height);
    Image image(std::max(file_->SWidth, frame.Left + frame.Width),
                std::max(file_->SHeight, frame.Top + frame.Height));
    std::array<Colour, 256> colours = palette();
    if (transparent_ && alpha == Alpha::kOverWhite) colours[*transparent_].fill(255);
    if (image.width() != frame.Width || image.height() != frame.Height) {
      for (std::size_t i = 0; i < image.bytes().size(); ++i)
        image.bytes()[i] = colours[transparent_.value_or(0)][i % kRgb];
    }

    const auto get_line = MIEN_FUNCTION(gif_, DGifGetLine);
    std::vector<GifPixelType> line(frame.Width);
    const auto read_rows = [&](int first, int step) {
      for (int y = first; y < frame.Height; y += step) {
        check(get_line(file_, line.data(), frame.Width));
        std::uint8_t* to = image.row(frame.Top + y) + static_cast<std::size_t>(frame.Left) * kRgb;
        for (const GifPixelType index : line) to = std::ranges::copy(colours[index], to).out;
      }
    };
    read_rows(0, frame.Interlace ? 8 : 1);
    for (int step = 8; frame.Interlace && step > 1; step /= 2) read_rows(step / 2, step);
    return image;
  }

 private:
  static int on_read(GifFileType* file, GifByteType* to, int wanted) {
    auto& self = *static_cast<GifDecoder*>(file->UserData);
    const auto count = static_cast<int>(std::min<std::size_t>(wanted, self.unread_.size()));
    self.input_ended_ |= count < wanted;
    std::copy_n(self.unread_.begin(), count, to);
    self.unread_ = self.unread_.subspan(count);
    return count;
  }

  [[noreturn]] void fail_with(int error) const {
    if (input_ended_) fail("the GIF data is cut off");
    const char* cause = MIEN_FUNCTION(gif_, GifErrorString)(error);
    fail("the GIF data is damaged ({})", cause != nullptr ? cause : "an unknown fault");
  }

  void check(int status) const {
    if (status == GIF_ERROR) fail_with(file_->Error);
  }

  void find_first_frame() {
    const auto get_type = MIEN_FUNCTION(gif_, DGifGetRecordType);
    const auto get_extension = MIEN_FUNCTION(gif_, DGifGetExtension);
    const auto get_next_block = MIEN_FUNCTION(gif_, DGifGetExtensionNext);
    GifRecordType type = UNDEFINED_RECORD_TYPE;
    for (check(get_type(file_, &type)); type == EXTENSION_RECORD_TYPE; check(get_type(file_, &type))) {
      int code = 0;
      GifByteType* block = nullptr;  // Its length comes first.
      check(get_extension(file_, &code, &block));
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr && block[0] >= 4 && (block[1] & 1) != 0)
        transparent_ = block[4];
      while (block != nullptr) check(get_next_block(file_, &block));
    }
    if (type != IMAGE_DESC_RECORD_TYPE) fail("the GIF file holds no picture");
    check(MIEN_FUNCTION(gif_, DGifGetImageDesc)(file_));
  }

  std::array<Colour, 256> palette() const {
    const ColorMapObject* map = file_->Image.ColorMap != nullptr ? file_->Image.ColorMap : file_->SColorMap;
    std::array<Colour, 256> colours{};
    for (int i = 0; i < std::ssize(colours); ++i) {
      if (map == nullptr) colours[i].fill(i);
      if (map != nullptr && i < map->ColorCount)
        colours[i] = {map->Colors[i].Red, map->Colors[i].Green, map->Colors[i].Blue};
    }
    return colours;
  }

  const Library& gif_ = giflib();
  decltype(&DGifCloseFile) close_ = MIEN_FUNCTION(gif_, DGifCloseFile);
  std::span<const std::uint8_t> unread_;
  GifFileType* file_ = nullptr;
  bool input_ended_ = false;
  std::optional<std::uint8_t> transparent_;  // A colour of the palette.
};

}  // namespace

StoredPicture decode_gif(std::span<const std::uint8_t> bytes, Alpha alpha) {
  return {GifDecoder(bytes).decode(alpha)};
}

}  // namespace mien::media
