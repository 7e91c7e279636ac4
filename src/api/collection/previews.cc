#include "api/collection/previews.h"

#include <algorithm>

#include "api/collection/file_scan.h"
#include "base/error.h"
#include "engine/pictures/picture_reader.h"
#include "media/image/encode.h"
#include "media/image/file_kinds.h"
#include "media/image/shrink.h"
#include "store/listing.h"
#include "store/photos.h"
#include "video/excerpt.h"

namespace mien::collection {
namespace {

using store::sqlite::Database;

void check_side(int max_side) {
  if (max_side < 1) fail("a preview's side is {}; it must be positive", max_side);
}

/// With that face alone.
StoredPhoto find_photo_of_face(store::GalleryFile& gallery, store::Id face) {
  std::vector<StoredPhoto> found = gallery.fetch([&](Database& database) {
    return store::list_faces(database, {&face, 1}, {.with_hidden = true});
  });
  if (found.empty()) fail(kNotFound, "there is no face {}", face);
  return std::move(found[0]);
}

/// Of a video, it takes the frame of the first face.
std::vector<std::uint8_t> encode_part(const StoredPhoto& stored, Box part, int max_side) {
  constexpr int kQuality = 85;
  constexpr int kMostReduction = 8;
  media::DecodeOptions options = {.for_display = true};
  while (options.reduction < kMostReduction &&
         std::max(part.width, part.height) >=
             2.F * static_cast<float>(options.reduction) * static_cast<float>(max_side))
    options.reduction *= 2;
  const Image image = with_context(stored.file, [&] {
    if (!media::has_video_extension(stored.file))
      return PictureReader::decode(Picture::from_file(stored.file), options);
    const std::optional<Scene> scene =
        stored.photo.faces.empty() ? std::nullopt : stored.photo.faces[0].scene;
    return media::decode(video::read_still(stored.file, scene ? scene->time : 0));
  });
  const float across = static_cast<float>(image.width()) / static_cast<float>(stored.photo.width);
  const float down = static_cast<float>(image.height()) / static_cast<float>(stored.photo.height);
  part = {part.x * across, part.y * down, part.width * across, part.height * down};
  return media::encode_compact_jpeg(media::shrink(image, part, max_side), kQuality);
}

}  // namespace

StoredPhoto find_photo(store::GalleryFile& gallery, store::Id id, bool with_hidden) {
  std::vector<StoredPhoto> found = gallery.fetch([&](Database& database) {
    return store::list_photos(database, {&id, 1}, {with_hidden});
  });
  if (found.empty()) fail(kNotFound, "there is no photo {}", id);
  return std::move(found[0]);
}

std::vector<std::uint8_t> encode_preview(store::GalleryFile& gallery, store::Id photo, int max_side) {
  check_side(max_side);
  const StoredPhoto stored = find_photo(gallery, photo, /*with_hidden=*/true);
  return encode_part(stored,
                     {0, 0, static_cast<float>(stored.photo.width), static_cast<float>(stored.photo.height)},
                     max_side);
}

std::optional<std::vector<std::uint8_t>> encode_portrait(store::GalleryFile& gallery, store::Id face,
                                                         int max_side) {
  constexpr float kRoom = 1.7F;  // The square's side over the face's.
  constexpr float kRiseForHair = 0.06F;
  check_side(max_side);
  const StoredPhoto stored = find_photo_of_face(gallery, face);
  const std::optional<store::PhotoRecord> record =
      gallery.fetch([&](Database& database) { return store::read_photo(database, stored.file); });
  if (stored.photo.id == 0 || !record || stat_photo(stored.file).stamp != record->stamp) return std::nullopt;

  const Box& box = stored.photo.faces[0].box;
  const auto [width, height] = std::pair<float, float>(stored.photo.width, stored.photo.height);
  const float side = std::min({kRoom * std::max({box.width, box.height, 1.F}), width, height});
  const Point middle = centre(box);
  try {
    return encode_part(stored,
                       {std::clamp(middle.x - side / 2, 0.F, width - side),
                        std::clamp(middle.y - side * (0.5F + kRiseForHair), 0.F, height - side), side, side},
                       max_side);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<std::uint8_t> encode_clip(store::GalleryFile& gallery, store::Id face, ClipFormat format) {
  constexpr double kShortest = 2;
  constexpr double kLongest = 30;
  const StoredPhoto stored = find_photo_of_face(gallery, face);
  const std::optional<Scene>& scene = stored.photo.faces[0].scene;
  if (!scene) fail(kNotFound, "face {} is not in a video", face);
  const double end = std::clamp(scene->end, scene->start + kShortest, scene->start + kLongest);
  return with_context(stored.file, [&, start = scene->start] {
    return video::encode_for_browsers(stored.file, start, end, format == ClipFormat::kWebm);
  });
}

}  // namespace mien::collection
