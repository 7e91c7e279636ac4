#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "engine/pictures/picture_reader.h"
#include "engine/pictures/picture_writer.h"
#include "engine/runtime/devices.h"
#include "media/draw/draw.h"
#include "media/image/decode.h"
#include "media/image/encode.h"
#include "media/xmp/sidecar.h"
#include "mien/outputs.h"

namespace mien {

struct Picture::Content {
  std::vector<std::uint8_t> bytes;
  std::optional<Pixels> pixels;
};

namespace {

Image gather(const Pixels& pixels) {
  Image image(pixels.width, pixels.height);
  for (int y = 0; y < pixels.height; ++y) {
    throw_if_stopped();
    const std::uint8_t* from = pixels.data + y * pixels.row_stride;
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

/// Copies all that lies between the pixels too.
Image fetch(Pixels pixels, int gpu) {
  std::ptrdiff_t first = 0;
  std::ptrdiff_t last = 0;
  for (const std::ptrdiff_t reach :
       {(pixels.height - 1) * pixels.row_stride, (pixels.width - 1) * pixels.pixel_stride,
        (kRgb - 1) * pixels.channel_stride})
    (reach < 0 ? first : last) += reach;
  std::vector<std::uint8_t> copy(last - first + 1);
  engine::fetch_from_gpu(gpu, pixels.data + first, std::as_writable_bytes(std::span(copy)));
  pixels.data = copy.data() - first;
  return gather(pixels);
}

}  // namespace

void check_picture_size(std::int64_t width, std::int64_t height) { check_image_size(width, height); }

Picture::Picture(std::string name, std::shared_ptr<const Content> content)
    : name_(std::move(name)), content_(std::move(content)) {}

Picture Picture::from_file(const std::filesystem::path& path) { return {path.string(), nullptr}; }

Picture Picture::from_bytes(std::vector<std::uint8_t> bytes, std::string name) {
  return {std::move(name), std::make_shared<Content>(Content{std::move(bytes)})};
}

Picture Picture::from_pixels(const Pixels& pixels, std::string name) {
  Pixels complete = pixels;
  if (pixels.row_stride == 0) complete.row_stride = pixels.width * pixels.pixel_stride;
  return {std::move(name), std::make_shared<Content>(Content{{}, complete})};
}

Picture Picture::limited_to(std::int64_t pixels) const {
  Picture limited = *this;
  limited.max_pixels_ = pixels;
  return limited;
}

Picture Picture::as_stored() const {
  Picture stored = *this;
  stored.is_as_stored_ = true;
  return stored;
}

std::optional<media::Orientation> PictureReader::orientation(const Picture& picture) {
  if (picture.is_as_stored_) return media::Orientation::kUpright;
  return is_file(picture) ? media::sidecar_orientation(picture.name_) : std::nullopt;
}

Image PictureReader::decode(const Picture& picture, media::DecodeOptions options) {
  const PixelLimit limit(max_pixels(picture));
  options.orientation = orientation(picture);
  if (is_file(picture)) return media::decode(encoded(picture), options);
  const Pixels* given = pixels(picture);
  if (given == nullptr) return media::decode(picture.content_->bytes, options);
  check(*given);
  return given->gpu ? fetch(*given, *given->gpu) : gather(*given);
}

const Pixels* PictureReader::pixels(const Picture& picture) {
  return picture.content_ && picture.content_->pixels ? &*picture.content_->pixels : nullptr;
}

void PictureReader::check(const Pixels& pixels) {
  check_image_size(pixels.width, pixels.height);
  if (pixels.data == nullptr) fail("the pixels are a null pointer");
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

std::vector<std::filesystem::path> files_of(std::span<const Picture> pictures) {
  std::vector<std::filesystem::path> files(pictures.size());
  std::ranges::transform(pictures, files.begin(), PictureReader::path);
  return files;
}

void draw_faces(const Picture& picture, std::span<const Face> faces, const std::filesystem::path& output,
                bool force) {
  check_outputs(std::array{Output{output}}, files_of({&picture, 1}), {.force = force});
  Image image = with_context(picture.name(), [&] { return PictureReader::decode(picture); });
  media::draw_faces(image, faces);
  write_picture(output, image);
}

std::vector<std::filesystem::path> write_crops(std::span<const Face> faces,
                                               const std::filesystem::path& prefix, bool force) {
  Image image(Face::kCropSide, Face::kCropSide);
  std::vector<Output> outputs;
  for (const Face& face : faces) {
    if (face.crop.size() != image.bytes().size())
      fail("a face has no crop of {0}x{0} RGB pixels; find the faces with the option `crops`",
           Face::kCropSide);
    outputs.push_back({fmt::format("{}-{}.png", prefix.native(), outputs.size() + 1)});
  }
  check_outputs(outputs, {}, {.force = force});
  std::vector<std::filesystem::path> paths;
  for (const Face& face : faces) {
    std::ranges::copy(face.crop, image.bytes().begin());
    write_picture(paths.emplace_back(outputs[paths.size()].path), image);
  }
  return paths;
}

}  // namespace mien
