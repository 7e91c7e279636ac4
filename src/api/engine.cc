#include "mien/engine.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "engine/pipeline/face_choice.h"
#include "engine/pipeline/given_faces.h"
#include "engine/pipeline/pipeline.h"

namespace mien {
namespace {

engine::Job finding_all(const engine::ModelSet& models, bool embeds) {
  return {.embeds = embeds, .search = detect::Search::kStatedSizes, .gives_crops = models.options().crops};
}

std::array<Face, 2> faces_to_compare(engine::ModelSet& models, const std::array<const Probe*, 2>& probes) {
  std::array<Face, 2> faces;
  std::vector<Picture> pictures;
  std::vector<std::size_t> sides;  // Of each picture.
  for (std::size_t side = 0; side < probes.size(); ++side) {
    const Probe& probe = *probes[side];
    if (probe.box && !probe.picture)
      fail("a box chooses a face in a picture, and cannot go with an embedding");
    if (probe.box) engine::check_box(*probe.box);
    if (probe.picture) {
      pictures.push_back(*probe.picture);
      sides.push_back(side);
    } else {
      faces[side] = with_context(side == 0 ? "face a" : "face b",
                                 [&] { return engine::checked_face(models, probe.face); });
    }
  }
  std::vector<std::vector<Face>> found =
      faces_of_each(models,
                    {.embeds = true,
                     .search = engine::search_for_naming(probes[0]->box || probes[1]->box),
                     .dominant_only = true,
                     .box = [&](std::size_t index) { return probes[sides[index]]->box; }},
                    pictures);
  for (std::size_t i = 0; i < found.size(); ++i) faces[sides[i]] = std::move(found[i][0]);
  return faces;
}

}  // namespace

class Engine::State : public engine::ModelSet {
  using ModelSet::ModelSet;
};

Engine::Engine(const EngineOptions& options) : state_(std::make_shared<State>(options)) {
  state_->inherit_detector_from_attributes();
}

void Engine::detect(std::span<const Picture> pictures, const PhotoSink& sink) const {
  run_pipeline(*state_, finding_all(*state_, /*embeds=*/false), pictures, sink);
}

void Engine::embed(std::span<const Picture> pictures, const PhotoSink& sink) const {
  run_pipeline(*state_, finding_all(*state_, /*embeds=*/true), pictures, sink);
}

std::vector<Face> Engine::detect(const Picture& picture) const {
  return faces_of_one(*state_, finding_all(*state_, /*embeds=*/false), picture);
}

std::vector<Face> Engine::embed(const Picture& picture) const {
  return faces_of_one(*state_, finding_all(*state_, /*embeds=*/true), picture);
}

Comparison Engine::compare(const Picture& a, const Picture& b, std::optional<float> threshold) const {
  return compare(Probe(a), Probe(b), {.threshold = threshold});
}

Comparison Engine::compare(const Probe& a, const Probe& b, const CompareOptions& options) const {
  analysis::check_options({.threshold = options.threshold, .false_accept = options.false_accept});
  const auto [first, second] = faces_to_compare(*state_, {&a, &b});
  const embed::Matching matching = state_->matching();
  const float similarity = std::clamp(matching.similarity(first.embedding, second.embedding), -1.F, 1.F);
  const float threshold = options.threshold.value_or(matching.threshold_between(
      embed::likeness_of(first), embed::likeness_of(second), 1, options.false_accept));
  return {similarity, similarity >= threshold, threshold};
}

}  // namespace mien
