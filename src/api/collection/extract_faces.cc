#include "api/collection/extract_faces.h"

#include <fmt/ranges.h>

#include "api/collection/xmp_sync.h"
#include "base/error.h"
#include "base/sha256.h"
#include "engine/runtime/model_files.h"
#include "media/image/content_digest.h"
#include "media/image/encode.h"

namespace mien::collection {
namespace {

/// For each picture, 64 bits that survive resizing and retouching: in a grid of 9x8, whether each cell is
/// greener than the next.
void compute_dhashes(compute::Workspace& workspace, std::span<const engine::Item> items,
                     std::span<std::int64_t> dhashes) {
  constexpr Size kGrid = {9, 8};
  std::vector<compute::WarpJob> jobs;
  for (const engine::Item& item : items) {
    const float across = static_cast<float>(item.photo.width) / kGrid.width;
    const float down = static_cast<float>(item.photo.height) / kGrid.height;
    if (item.photo.error.empty())
      jobs.push_back({item.picture, {across, 0, (across - 1) / 2, 0, down, (down - 1) / 2}});
  }
  std::vector<std::array<std::array<Colour, kGrid.width>, kGrid.height>> grids(jobs.size());
  const std::span bytes = std::as_writable_bytes(std::span(grids));
  const compute::Address room = workspace.inputs.reserve(*workspace.queue, bytes.size());
  workspace.queue->warp(jobs, kGrid, room);
  workspace.queue->download(room, bytes);
  auto grid = grids.begin();
  for (const engine::Item& item : items) {
    if (!item.photo.error.empty()) continue;
    std::uint64_t bits = 0;
    for (const auto& row : *grid++) {
      for (int x = 1; x < kGrid.width; ++x) bits = 2 * bits + (row[x - 1][1] > row[x][1] ? 1 : 0);
    }
    dhashes[item.photo.index] = static_cast<std::int64_t>(bits);
  }
}

PhotoExtraction extraction_of(engine::Item& item, const DiskFile& file) {
  constexpr int kCropQuality = 90;
  Photo& photo = item.photo;
  if (!photo.error.empty()) return {photo.error, item.damaged};
  PhotoExtraction finding{.digest = sha256(item.file), .size = {photo.width, photo.height}};
  finding.content = media::content_digest(item.file, item.image, finding.size);
  finding.sidecar_orientation = sidecar_orientation(item.file, file);
  std::vector<Box> boxes;
  for (Face& face : photo.faces) {
    boxes.push_back(face.box);
    finding.faces_found.push_back(
        {std::move(face), media::encode_compact_jpeg(item.crops[boxes.size() - 1], kCropQuality)});
  }
  try {
    const std::vector<store::Tag> tags =
        tags_for(media::read_regions(item.file, file.path, finding.size), boxes);
    for (std::size_t i = 0; i < tags.size(); ++i) finding.faces_found[i].tag = tags[i];
  } catch (const Error& error) {
    finding.tag_error = error.what();
  }
  return finding;
}

}  // namespace

void extract_faces(engine::Pipeline& pipeline, std::span<const DiskFile* const> files,
                   const ExtractionSink& take) {
  std::vector<Picture> pictures;
  for (const DiskFile* file : files) pictures.push_back(Picture::from_file(file->path));
  std::vector<std::unique_ptr<PhotoExtraction>> findings(files.size());
  std::vector<std::int64_t> dhashes(files.size());
  pipeline.run({.count = files.size(),
                .picture = [&](std::size_t index) -> const Picture& { return pictures[index]; },
                .goal = engine::Goal::kCollect,
                .extend = [&](engine::Backend& /*backend*/, compute::Workspace& workspace,
                              std::span<engine::Item> items) { compute_dhashes(workspace, items, dhashes); },
                .deliver =
                    [&](std::span<engine::Item> items) {
                      for (const engine::Item& item : items)
                        take(item.photo.index, std::move(*std::exchange(findings[item.photo.index], {})));
                    },
                .reads_images = false,
                .finish =
                    [&](engine::Item& item) {
                      const std::size_t index = item.photo.index;
                      findings[index] = std::make_unique<PhotoExtraction>(extraction_of(item, *files[index]));
                      findings[index]->dhash = dhashes[index];
                    }});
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
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace mien::collection
