#include "collection/intake.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/sha256.h"
#include "collection/tagging.h"
#include "engine/model_files.h"
#include "media/encode.h"

namespace mien::collection {
namespace {

Finding finding_of(engine::Item& item, const DiskFile& file) {
  constexpr int kCropQuality = 90;
  Photo& photo = item.photo;
  if (!photo.error.empty()) return {photo.error, item.damaged};
  Finding finding{.digest = sha256(item.file), .size = {photo.width, photo.height}};
  std::vector<Box> boxes;
  for (Face& face : photo.faces) {
    boxes.push_back(face.box);
    finding.sightings.push_back(
        {std::move(face), media::encode_compact_jpeg(item.crops[boxes.size() - 1], kCropQuality)});
  }
  try {
    const std::vector<std::string> tags =
        tags_for(media::read_regions(item.file, file.sidecar, finding.size), boxes);
    for (std::size_t i = 0; i < tags.size(); ++i) finding.sightings[i].tag = tags[i];
  } catch (const Error& error) {
    finding.tag_error = error.what();
  }
  return finding;
}

}  // namespace

void take_in(engine::Pipeline& pipeline, std::span<const DiskFile* const> files,
             const std::function<void(std::size_t, Finding)>& take) {
  std::vector<Picture> pictures;
  for (const DiskFile* file : files) pictures.push_back(Picture::from_file(file->path));
  std::vector<std::unique_ptr<Finding>> findings(files.size());
  pipeline.run({.count = files.size(),
                .picture = [&](std::size_t index) -> const Picture& { return pictures[index]; },
                .goal = engine::Goal::kCollect,
                .deliver =
                    [&](std::span<engine::Item> items) {
                      for (const engine::Item& item : items)
                        take(item.photo.index, std::move(*std::exchange(findings[item.photo.index], {})));
                    },
                .reads_images = false,
                .finish =
                    [&](engine::Item& item) {
                      const std::size_t index = item.photo.index;
                      findings[index] = std::make_unique<Finding>(finding_of(item, *files[index]));
                    }});
}

std::string search_of(const EngineOptions& options, const std::optional<gallery::Recipe>& recipe) {
  const EngineOptions usual;
  std::vector<std::string> parts;
  const auto add = [&](std::string_view name, const auto& value, const auto& usual_value) {
    if (value != usual_value) parts.push_back(fmt::format("{}={}", name, value));
  };
  if (recipe && !options.detector.empty())
    add("detector", engine::lasting_choice(options.detector), recipe->detector);
  if (recipe && !options.detector_input.empty())
    add("detector_input", options.detector_input, recipe->detector_input);
  add("min_score", options.min_score, usual.min_score);
  add("min_face", options.min_face, usual.min_face);
  add("any_rotation", options.any_rotation, usual.any_rotation);
  add("scale_step", options.scale_step, usual.scale_step);
  add("min_neighbors", options.min_neighbors, usual.min_neighbors);
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace mien::collection
