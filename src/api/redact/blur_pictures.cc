#include "api/video/redaction_policy.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/pictures/picture_reader.h"
#include "engine/pictures/picture_writer.h"
#include "media/draw/cover.h"
#include "media/image/encode.h"
#include "mien/outputs.h"

namespace mien {
namespace {

void check_copies(std::span<const Picture> pictures, std::span<const std::filesystem::path> paths,
                  const BlurOptions& blur, const EngineOptions& options) {
  if (paths.size() != pictures.size())
    fail("there are {} pictures and {} outputs", pictures.size(), paths.size());
  std::vector<Output> outputs;
  for (const std::filesystem::path& path : paths) outputs.push_back({path});
  check_outputs(outputs, engine::files_of({"", {pictures.begin(), pictures.end()}}, blur.gallery), options);
  for (const std::filesystem::path& path : paths) {
    const std::string extension = lower_case(path.extension());
    if (extension != ".jpg" && extension != ".jpeg" && extension != ".png")
      fail("{}: a photo can be written as .jpg or .png", path.string());
  }
}

void cover_photo(engine::Item& item, const engine::RedactionPolicy& policy, CoverStyle style) {
  Photo& photo = item.photo;
  for (Face& face : std::exchange(photo.faces, {})) {
    const bool is_clear = policy.judge(face, {photo.width, photo.height}).decision == track::Decision::kClear;
    if (!is_clear) media::cover(item.image, track::with_margin(face.box), style);
    (is_clear ? photo.left_clear : photo.faces).push_back(std::move(face));
  }
}

/// `save` gets each copy with its index, on any thread.
void cover_pictures(std::span<const Picture> pictures,
                    const std::function<void(std::size_t, const Image&)>& save, const PhotoSink& sink,
                    const BlurOptions& blur, const EngineOptions& options) {
  EngineOptions searching = options;
  searching.any_rotation = true;  // Nothing tells that a scan or a photo without EXIF is upright.
  const std::unique_ptr<engine::Recognizer> recognizer =
      engine::open_recognizer_to_cover(blur.gallery, searching, engine::kCoveredShare);
  const engine::RedactionPolicy policy(blur, *recognizer);
  const auto cover_and_write = [&](engine::Item& item) {
    if (!item.photo.error.empty()) return;
    cover_photo(item, policy, blur.style);
    try {
      save(item.photo.index, item.image);
    } catch (const Error& error) {
      item.photo.error = error.what();
    }
  };
  run_pipeline(
      recognizer->models(),
      {.embeds = policy.needs_names(),
       .reads_images = true,
       .for_display = true,
       .identifier = policy.needs_names() ? policy.identifier() : nullptr,
       .naming = {policy.naming().threshold, 3},
       .host_stage = cover_and_write},
      pictures, sink ? sink : [](const Photo&) {});
}

}  // namespace

void blur_pictures(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
                   const PhotoSink& sink, const BlurOptions& blur, const EngineOptions& options) {
  check_copies(pictures, outputs, blur, options);
  cover_pictures(
      pictures, [&](std::size_t index, const Image& copy) { write_picture(outputs[index], copy); }, sink,
      blur, options);
}

std::vector<std::uint8_t> blur_picture(const Picture& picture, const BlurOptions& blur,
                                       const EngineOptions& options) {
  std::vector<std::uint8_t> bytes;
  cover_pictures(
      {&picture, 1}, [&](std::size_t /*index*/, const Image& copy) { bytes = media::encode_jpeg(copy); },
      [&](const Photo& photo) {
        if (!photo.error.empty()) fail(photo.error_kind, "{}: {}", picture.name(), photo.error);
      },
      blur, options);
  return bytes;
}

}  // namespace mien
