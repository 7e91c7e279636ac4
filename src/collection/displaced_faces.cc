#include "collection/displaced_faces.h"

#include "base/geometry.h"

namespace mien::collection {

using gallery::KnownFace;
using gallery::PhotoRecord;
using gallery::Resemblance;
using gallery::Sighting;

DisplacedFaces::DisplacedFaces(gallery::sqlite::Database& database,
                               std::span<const PhotoRecord* const> photos, const describe::Matching& matching)
    : matching_(matching) {
  for (const PhotoRecord* photo : photos) {
    if (std::vector<KnownFace> faces = gallery::read_known_faces(database, photo->path); !faces.empty())
      sources_.push_back({photo, std::move(faces)});
  }
  for (const KnownFace& face : gallery::read_past_faces(database)) past_.emplace(face.content, face);
}

bool DisplacedFaces::are_missed(const PhotoRecord& photo, std::span<const Sighting> found) const {
  return !missed(photo, found).empty();
}

void DisplacedFaces::recover(const PhotoRecord& photo, std::vector<Sighting> wider,
                             std::vector<Sighting>& found) const {
  constexpr float kMostOverlap = 0.3F;
  const std::vector<const KnownFace*> wanted = missed(photo, found);
  for (Sighting& more : wider) {
    if (std::ranges::none_of(wanted, [&](const KnownFace* known) { return matches(*known, more.face); }))
      continue;
    std::erase_if(found, [&](const Sighting& other) {
      return intersection_over_union(other.face.box, more.face.box) > kMostOverlap;
    });
    found.push_back(std::move(more));
  }
}

void DisplacedFaces::set_predecessors(std::span<Sighting> found) const {
  for (Sighting& sighting : found) {
    float best = -INFINITY;
    for (const Source& source : sources_) {
      for (const KnownFace& known : source.faces) {
        if (gallery::resemblance(sighting.face, known.embedding, matching_) != Resemblance::kSameFace)
          continue;
        const float similarity = matching_.similarity(sighting.face.embedding, known.embedding);
        if (similarity <= best) continue;
        best = similarity;
        sighting.predecessor = {known.id, known.content};
      }
    }
  }
}

std::vector<const KnownFace*> DisplacedFaces::missed(const PhotoRecord& photo,
                                                     std::span<const Sighting> found) const {
  std::vector<const KnownFace*> faces;
  const auto expect = [&](const KnownFace& known) {
    if (std::ranges::none_of(found, [&](const Sighting& each) { return matches(known, each.face); }))
      faces.push_back(&known);
  };
  for (const auto& [before, known] : sources_) {
    const bool keeps_its_faces = before->path == photo.path && show_same_pixels(*before, photo);
    const bool may_be_edited = before->path == photo.path || before->content == photo.content ||
                               gallery::look_alike(before->glance, photo.glance);
    if (may_be_edited && !keeps_its_faces) std::ranges::for_each(known, expect);
  }
  for (auto [past, end] = past_.equal_range(photo.content); past != end; ++past) expect(past->second);
  return faces;
}

bool DisplacedFaces::matches(const KnownFace& known, const Face& face) const {
  if (known.embedding.empty()) return gallery::is_same_place(known.box, face.box);
  return gallery::resemblance(face, known.embedding, matching_) != Resemblance::kNone;
}

EngineOptions widest_search(const EngineOptions& options) {
  constexpr float kFaintest = 0.3F;
  return {.compute = options.compute,
          .embedder = options.embedder,
          .models = options.models,
          .min_score = std::min(options.min_score, kFaintest),
          .any_rotation = true,
          .embedder_input = options.embedder_input};
}

}  // namespace mien::collection
