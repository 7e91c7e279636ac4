#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/picture_reader.h"
#include "engine/picture_writer.h"
#include "media/decode.h"
#include "media/draw.h"
#include "media/encode.h"

namespace mien {

struct Picture::Content {
  std::vector<std::uint8_t> bytes;
  std::optional<Pixels> pixels;
};

namespace {

Image gather(const Pixels& pixels) {
  if (pixels.data == nullptr) fail("the pixels are a null pointer");
  Image image(pixels.width, pixels.height);
  const std::ptrdiff_t row_stride =
      pixels.row_stride != 0 ? pixels.row_stride : pixels.width * pixels.pixel_stride;
  for (int y = 0; y < pixels.height; ++y) {
    const std::uint8_t* from = pixels.data + y * row_stride;
    std::uint8_t* to = image.row(y);
    if (pixels.pixel_stride == kRgb && pixels.channel_stride == 1) {
      std::memcpy(to, from, image.row_bytes());
      continue;
    }
    for (int x = 0; x < pixels.width; ++x) {
      for (int c = 0; c < kRgb; ++c) *to++ = from[x * pixels.pixel_stride + c * pixels.channel_stride];
    }
  }
  return image;
}

}  // namespace

Picture::Picture(std::string name, std::shared_ptr<const Content> content)
    : name_(std::move(name)), content_(std::move(content)) {}

Picture Picture::from_file(const std::filesystem::path& path) { return {path.string(), nullptr}; }

Picture Picture::from_bytes(std::vector<std::uint8_t> bytes, std::string name) {
  return {std::move(name), std::make_shared<Content>(Content{std::move(bytes)})};
}

Picture Picture::from_pixels(const Pixels& pixels, std::string name) {
  return {std::move(name), std::make_shared<Content>(Content{{}, pixels})};
}

Image PictureReader::decode(const Picture& picture) {
  if (!picture.content_) return media::decode(read_file(picture.name_, media::kMaxPictureBytes));
  return picture.content_->pixels ? gather(*picture.content_->pixels)
                                  : media::decode(picture.content_->bytes);
}

std::vector<std::uint8_t> PictureReader::encoded(const Picture& picture) {
  return picture.content_ ? picture.content_->bytes : read_file(picture.name_, media::kMaxPictureBytes);
}

double PictureReader::guess_pixels(const Picture& picture) {
  constexpr double kPixelsInAByte = 4;  // Of a typical JPEG.
  if (const auto& content = picture.content_) {
    if (content->pixels) return static_cast<double>(content->pixels->width) * content->pixels->height;
    return kPixelsInAByte * static_cast<double>(content->bytes.size());
  }
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(picture.name_, error);
  return error ? 0 : kPixelsInAByte * static_cast<double>(bytes);
}

void write_picture(const std::filesystem::path& path, const Image& image) {
  write_file(path,
             lower_case(path.extension()) == ".png" ? media::encode_png(image) : media::encode_jpeg(image));
}

void draw_faces(const Picture& picture, std::span<const Face> faces, const std::filesystem::path& output) {
  Image image = about(picture.name(), [&] { return PictureReader::decode(picture); });
  media::draw_faces(image, faces);
  write_picture(output, image);
}

}  // namespace mien
