#include "mien/engine.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "engine/pipeline/pipeline.h"

namespace mien {
namespace {

engine::Job finding_all(bool embeds) { return {.embeds = embeds, .search = detect::Search::kStatedSizes}; }

}  // namespace

class Engine::State : public engine::ModelSet {
  using ModelSet::ModelSet;
};

Engine::Engine(const EngineOptions& options) : state_(std::make_shared<State>(options)) {
  state_->inherit_detector_from_attributes();
}

void Engine::detect(std::span<const Picture> pictures, const PhotoSink& sink) const {
  run_pipeline(*state_, finding_all(/*embeds=*/false), pictures, sink);
}

void Engine::embed(std::span<const Picture> pictures, const PhotoSink& sink) const {
  run_pipeline(*state_, finding_all(/*embeds=*/true), pictures, sink);
}

std::vector<Face> Engine::detect(const Picture& picture) const {
  return faces_of_one(*state_, finding_all(/*embeds=*/false), picture);
}

std::vector<Face> Engine::embed(const Picture& picture) const {
  return faces_of_one(*state_, finding_all(/*embeds=*/true), picture);
}

Comparison Engine::compare(const Picture& a, const Picture& b, std::optional<float> threshold) const {
  analysis::check_options({.threshold = threshold});
  const auto faces =
      faces_of_each(*state_, {.embeds = true, .search = detect::Search::kCoarseToFine, .dominant_only = true},
                    std::array{a, b});
  const Face& first = faces[0][0];
  const Face& second = faces[1][0];
  const embed::Matching matching = state_->embedder().matching();
  const float similarity = std::clamp(matching.similarity(first.embedding, second.embedding), -1.F, 1.F);
  const float quality = embed::pair_quality(first.quality, second.quality);
  return {similarity, similarity >= threshold.value_or(matching.threshold(1, quality))};
}

}  // namespace mien
