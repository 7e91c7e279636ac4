#include "api/collection/displaced_faces.h"

#include "base/geometry.h"

namespace mien::collection {

using store::DetectedFace;
using store::KnownFace;
using store::PhotoRecord;
using store::Resemblance;

DisplacedFaces::DisplacedFaces(store::sqlite::Database& database, std::span<const PhotoRecord* const> photos,
                               const embed::Matching& matching)
    : matching_(matching) {
  for (const PhotoRecord* photo : photos) {
    if (std::vector<KnownFace> faces = store::read_known_faces(database, photo->path); !faces.empty())
      sources_.push_back({photo, std::move(faces)});
  }
  for (const KnownFace& face : store::read_past_faces(database)) past_.emplace(face.content, face);
}

bool DisplacedFaces::are_missed(const PhotoRecord& photo, std::span<const DetectedFace> found) const {
  return !missed(photo, found).empty();
}

void DisplacedFaces::recover(const PhotoRecord& photo, std::vector<DetectedFace> wider,
                             std::vector<DetectedFace>& found) const {
  constexpr float kMostOverlap = 0.3F;
  const std::vector<const KnownFace*> wanted = missed(photo, found);
  for (DetectedFace& more : wider) {
    if (std::ranges::none_of(wanted, [&](const KnownFace* known) { return matches(*known, more.face); }))
      continue;
    std::erase_if(found, [&](const DetectedFace& other) {
      return intersection_over_union(other.face.box, more.face.box) > kMostOverlap;
    });
    found.push_back(std::move(more));
  }
}

std::vector<Box> DisplacedFaces::missed_drawn_boxes(const PhotoRecord& photo,
                                                    std::span<const DetectedFace> found) const {
  std::vector<Box> boxes;
  for (const KnownFace* known : missed(photo, found)) {
    const auto is_there = [&](const Box& box) { return store::is_same_place(box, known->box); };
    if (known->drawn_on && known->content == photo.content &&
        store::look_alike(*known->drawn_on, photo.dhash) && std::ranges::none_of(boxes, is_there))
      boxes.push_back(known->box);
  }
  return boxes;
}

void DisplacedFaces::set_predecessors(std::span<DetectedFace> found) const {
  for (DetectedFace& detected : found) {
    float best = -INFINITY;
    for (const Source& source : sources_) {
      for (const KnownFace& known : source.faces) {
        if (store::resemblance(detected.face, known.embedding, matching_) != Resemblance::kSameFace) continue;
        const float similarity = matching_.similarity(detected.face.embedding, known.embedding);
        if (similarity <= best) continue;
        best = similarity;
        detected.predecessor = {known.id, known.content};
      }
    }
  }
}

std::vector<const KnownFace*> DisplacedFaces::missed(const PhotoRecord& photo,
                                                     std::span<const DetectedFace> found) const {
  std::vector<const KnownFace*> faces;
  const auto expect = [&](const KnownFace& known) {
    if (std::ranges::none_of(found, [&](const DetectedFace& each) { return matches(known, each.face); }))
      faces.push_back(&known);
  };
  for (const auto& [before, known] : sources_) {
    const bool keeps_its_faces = before->path == photo.path && show_same_pixels(*before, photo);
    const bool may_be_edited = before->path == photo.path || before->content == photo.content ||
                               store::look_alike(before->dhash, photo.dhash);
    if (may_be_edited && !keeps_its_faces) std::ranges::for_each(known, expect);
  }
  for (auto [past, end] = past_.equal_range(photo.content); past != end; ++past) expect(past->second);
  return faces;
}

bool DisplacedFaces::matches(const KnownFace& known, const Face& face) const {
  if (known.embedding.empty()) return store::is_same_place(known.box, face.box);
  return store::resemblance(face, known.embedding, matching_) != Resemblance::kNone;
}

EngineOptions widest_search(const EngineOptions& options) {
  constexpr float kFaintest = 0.3F;
  return {.compute = options.compute,
          .embedder = options.embedder,
          .models = options.models,
          .min_score = std::min(options.min_score, kFaintest),
          .any_rotation = true,
          .embedder_input = options.embedder_input,
          .session = options.session};
}

}  // namespace mien::collection
