#include "api/collection/extract_faces.h"

#include <fmt/ranges.h>

#include "api/collection/dates.h"
#include "api/collection/dhash.h"
#include "api/collection/extract_video.h"
#include "api/collection/xmp_sync.h"
#include "base/error.h"
#include "engine/pipeline/mixed_inputs.h"
#include "engine/runtime/model_files.h"
#include "media/image/content_digest.h"
#include "media/image/encode.h"

namespace mien::collection {
namespace {

PhotoExtraction extraction_of(engine::Item& item, const DiskFile& file) {
  Photo& photo = item.photo;
  if (!photo.error.empty()) return {photo.error, item.damaged};
  const media::FileDigests digests = media::digests_of(item.file, item.image, {photo.width, photo.height});
  PhotoExtraction extraction{
      .digest = digests.file,
      .dhash = item.partial ? dhash_of(*item.partial) : std::any_cast<std::int64_t>(item.result),
      .size = {photo.width, photo.height}};
  extraction.content = digests.content;
  extraction.sidecar_orientation = sidecar_orientation(item.file, file);
  extraction.taken = date_of(item.file, file.path, file.stamp);
  std::vector<Box> boxes;
  for (Face& face : photo.faces) {
    boxes.push_back(face.box);
    extraction.faces_found.push_back(
        {std::move(face), media::encode_compact_jpeg(item.crops[boxes.size() - 1], kCropQuality)});
  }
  try {
    const std::vector<store::Tag> tags =
        tags_for(media::read_regions(item.file, file.path, extraction.size), boxes);
    for (std::size_t i = 0; i < tags.size(); ++i) extraction.faces_found[i].tag = tags[i];
  } catch (const Error& error) {
    extraction.tag_error = error.what();
  }
  return extraction;
}

void extract_photos(engine::ModelSet& models, std::span<const DiskFile* const> files,
                    const ExtractionSink& take) {
  std::vector<Picture> pictures;
  for (const DiskFile* file : files) pictures.push_back(Picture::from_file(file->path));
  run_pipeline(
      models,
      {.count = files.size(),
       .picture = [&](std::size_t index) -> const Picture& { return pictures[index]; },
       .embeds = true,
       .search = detect::Search::kCoarseToFine,
       .keeps_crops = true,
       .keeps_file = true,
       .device_stage = compute_dhashes,
       .host_stage = [&](engine::Item& item) { item.result = extraction_of(item, *files[item.photo.index]); },
       .on_result =
           [&](engine::Item& item) {
             take(item.photo.index, std::any_cast<PhotoExtraction>(std::move(item.result)));
           }});
}

}  // namespace

void extract_faces(engine::ModelSet& models, std::span<const DiskFile* const> files,
                   const ExtractionSink& take) {
  VideoExtractor videos(models, files);
  engine::for_photos_and_videos(
      files, &DiskFile::is_video,
      [&](std::size_t first, std::span<const DiskFile* const> run) {
        extract_photos(models, run, [&](std::size_t index, PhotoExtraction extraction) {
          take(first + index, std::move(extraction));
        });
      },
      [&](std::size_t index) { take(index, videos.next()); });
}

std::string detection_options_key(const EngineOptions& options,
                                  const std::optional<store::ModelSignature>& signature) {
  const EngineOptions usual;
  std::vector<std::string> parts;
  const auto add = [&](std::string_view name, const auto& value, const auto& usual_value) {
    if (value != usual_value) parts.push_back(fmt::format("{}={}", name, value));
  };
  if (signature && !options.detector.empty())
    add("detector", engine::canonical_model_path(options.detector), signature->detector);
  if (signature && !options.detector_input.empty())
    add("detector_input", options.detector_input, signature->detector_input);
  add("min_score", options.min_score, usual.min_score);
  add("min_face", options.min_face, usual.min_face);
  add("any_rotation", options.any_rotation, usual.any_rotation);
  add("scale_step", options.scale_step, usual.scale_step);
  add("min_neighbors", options.min_neighbors, usual.min_neighbors);
  for (const std::filesystem::path& model : options.attributes)
    parts.push_back("attribute=" + model.stem().native());
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace mien::collection
