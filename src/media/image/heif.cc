#include <libheif/heif.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/library.h"
#include "media/image/codecs.h"
#include "media/image/heif_items.h"

namespace mien::media {
namespace {

const Library& libheif() {
  static const Library library("libheif.so.1", "For HEIC and AVIF, run: apt-get install libheif1");
  // It fails if there is no folder of plugins, which built-in decoders do not need.
  [[maybe_unused]] static const heif_error started = MIEN_FUNCTION(library, heif_init)(nullptr);
  return library;
}

void check_decoder(std::string_view item_type) {
  const bool hevc = item_type == "hvc1";
  if (!hevc && item_type != "av01") return;
  const auto has_decoder = MIEN_FUNCTION(libheif(), heif_have_decoder_for_format);
  if (has_decoder(hevc ? heif_compression_HEVC : heif_compression_AV1) != 0) return;
  throw MissingLibrary(fmt::format("libheif has no decoder for {}. Run: apt-get install libheif-plugin-{}",
                                   hevc ? "HEIC" : "AVIF", hevc ? "libde265" : "dav1d"));
}

void check_item_size(const HeifItems::Item& item, const char* format) {
  if (item.width > 0) check_image_size(item.width, item.height);
  const bool grid = item.type == "grid";
  if ((!grid && item.type != "iovl") || item.extents.empty()) return;
  // These items repeat the size of their canvas, and libheif allocates by that value.
  const ByteReader layout(item.extents[0], format);
  const std::size_t bytes = (layout.at(1).number(1) & 1) != 0 ? 4 : 2;
  const ByteReader size = layout.at(grid ? 4 : 10);
  check_image_size(size.at(0).number(bytes), size.at(bytes).number(bytes));
}

/// A copy in which libheif sees no alpha, depth, gain map or metadata attached to any picture, and treats
/// alpha as a separate picture. Old versions fail on alpha that is cropped or rotated, and on an item that
/// two pictures share, as in the photos of iOS 18.
std::vector<std::uint8_t> without_attachments(std::span<const std::uint8_t> bytes, const HeifItems& file) {
  std::vector<std::uint8_t> copy(bytes.begin(), bytes.end());
  for (const std::string_view type : file.side_references)
    std::ranges::copy(std::string_view("skip"), copy.begin() + (type.data() - as_text(bytes).data()));
  for (const auto& [id, item] : file.items) {
    if (item.is_alpha && item.flags != nullptr) copy[item.flags - bytes.data()] &= ~1U;
  }
  return copy;
}

/// The half-open range of pixels that the crop keeps along one side.
std::pair<int, int> cropped_range(double whole, double length, double shift) {
  const double first = std::floor((whole - length) / 2 + shift);
  return {static_cast<int>(std::clamp(first, 0., whole)),
          static_cast<int>(std::clamp(first + std::round(length), 0., whole))};
}

class HeifDecoder {
 public:
  explicit HeifDecoder(const char* format) : format_(format) {}

  Image decode(std::span<const std::uint8_t> bytes, std::uint64_t item,
               const std::optional<HeifItems::Crop>& crop) const {
    const auto context =
        owned(MIEN_FUNCTION(heif_, heif_context_alloc)(), MIEN_FUNCTION(heif_, heif_context_free));
    const auto set_threads = MIEN_FUNCTION(heif_, heif_context_set_max_decoding_threads);
    set_threads(context.get(), 0);  // Each picture has a thread.
    check(MIEN_FUNCTION(heif_, heif_context_read_from_memory_without_copy)(context.get(), bytes.data(),
                                                                           bytes.size(), nullptr));
    heif_image_handle* found = nullptr;
    check(MIEN_FUNCTION(heif_, heif_context_get_image_handle)(context.get(), item, &found));
    const auto handle = owned(found, MIEN_FUNCTION(heif_, heif_image_handle_release));

    const auto options = owned(MIEN_FUNCTION(heif_, heif_decoding_options_alloc)(),
                               MIEN_FUNCTION(heif_, heif_decoding_options_free));
    // libheif shifts the colours when it rotates a picture of odd size, and old versions cannot mirror 10
    // bits.
    options->ignore_transformations = 1;
    options->convert_hdr_to_8bit = 1;
    heif_image* decoded = nullptr;
    check(MIEN_FUNCTION(heif_, heif_decode_image)(handle.get(), &decoded, heif_colorspace_RGB,
                                                  heif_chroma_interleaved_RGB, options.get()));
    return copy_of(owned(decoded, MIEN_FUNCTION(heif_, heif_image_release)).get(), crop);
  }

 private:
  template <typename Object, typename Release>
  static std::unique_ptr<Object, Release> owned(Object* object, Release release) {
    if (object == nullptr) throw std::bad_alloc();
    return {object, release};
  }

  void check(const heif_error& error) const {
    if (error.code == heif_error_Ok) return;
    const std::string_view message = error.message;
    fail("the {} data cannot be decoded ({})", format_, message.substr(0, message.find('\n')));
  }

  Image copy_of(const heif_image* decoded, const std::optional<HeifItems::Crop>& crop) const {
    constexpr heif_channel kAll = heif_channel_interleaved;
    int stride = 0;
    const std::uint8_t* rows = MIEN_FUNCTION(heif_, heif_image_get_plane_readonly)(decoded, kAll, &stride);
    if (rows == nullptr || MIEN_FUNCTION(heif_, heif_image_get_bits_per_pixel)(decoded, kAll) != 8 * kRgb)
      fail("the {} data cannot be converted to RGB", format_);
    const int width = MIEN_FUNCTION(heif_, heif_image_get_width)(decoded, kAll);
    const int height = MIEN_FUNCTION(heif_, heif_image_get_height)(decoded, kAll);
    const auto [left, right] = crop ? cropped_range(width, crop->width, crop->right) : std::pair(0, width);
    const auto [top, bottom] = crop ? cropped_range(height, crop->height, crop->down) : std::pair(0, height);
    Image image(right - left, bottom - top);
    rows += std::ptrdiff_t{top} * stride + std::ptrdiff_t{left} * kRgb;
    for (int y = 0; y < image.height(); ++y, rows += stride)
      std::memcpy(image.row(y), rows, image.row_bytes());
    return image;
  }

  const Library& heif_ = libheif();
  const char* format_;
};

/// The mask is grey, and may have another size.
void lay_over_white(Image& image, const Image& mask) {
  for (std::int64_t y = 0; y < image.height(); ++y) {
    std::uint8_t* level = image.row(static_cast<int>(y));
    const std::uint8_t* alphas = mask.row(static_cast<int>(y * mask.height() / image.height()));
    for (std::int64_t x = 0; x < image.width(); ++x) {
      const int alpha = alphas[x * mask.width() / image.width() * kRgb];
      for (int c = 0; c < kRgb; ++c, ++level) *level = over_white(*level, alpha);
    }
  }
}

}  // namespace

StoredPicture decode_heif(std::span<const std::uint8_t> bytes, const char* format, Alpha alpha) {
  const HeifItems file = read_heif_items(bytes, format);
  if (!file.items.contains(file.primary)) fail("the {} file holds no still picture", format);
  for (const auto& [id, item] : file.items) check_item_size(item, format);
  for (const auto& [id, item] : file.items) check_decoder(item.type);
  try {
    const HeifItems::Item& primary = file.items.at(file.primary);
    const std::vector<std::uint8_t> bare = without_attachments(bytes, file);
    const HeifDecoder decoder(format);
    Image image = decoder.decode(bare, file.primary, primary.crop);
    for (const auto& [id, item] : file.items) {
      if (alpha == Alpha::kDrop || !item.is_alpha || std::ranges::count(item.subjects, file.primary) == 0)
        continue;
      const bool has_same_size = item.width == primary.width && item.height == primary.height;
      lay_over_white(image, decoder.decode(bare, id, has_same_size ? primary.crop : item.crop));
      break;
    }
    return {std::move(image), primary.orientation};
  } catch (const std::logic_error& error) {  // libheif lets standard containers' exceptions escape.
    fail("the {} data is damaged ({})", format, error.what());
  }
}

}  // namespace mien::media
