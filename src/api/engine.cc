#include "mien/engine.h"

#include <algorithm>
#include <array>

#include "base/error.h"

#include "engine/pipeline/open_gallery.h"
#include "engine/pipeline/pipeline.h"

namespace mien {

using engine::Goal;

class Engine::State : public engine::Pipeline {
  using Pipeline::Pipeline;
};

Engine::Engine(const EngineOptions& options) : state_(std::make_shared<State>(options)) {
  state_->inherit_detector_from_attributes();
}

void Engine::detect(std::span<const Picture> pictures, const PhotoSink& sink) const {
  state_->run(engine::face_job(pictures, Goal::kDetect, sink));
}

void Engine::embed(std::span<const Picture> pictures, const PhotoSink& sink) const {
  state_->run(engine::face_job(pictures, Goal::kEmbed, sink));
}

std::vector<Face> Engine::detect(const Picture& picture) const {
  return engine::faces_of_one(picture, [&](auto one, const PhotoSink& sink) { detect(one, sink); });
}

std::vector<Face> Engine::embed(const Picture& picture) const {
  return engine::faces_of_one(picture, [&](auto one, const PhotoSink& sink) { embed(one, sink); });
}

Comparison Engine::compare(const Picture& a, const Picture& b, std::optional<float> threshold) const {
  engine::check_options({.threshold = threshold});
  const std::array pictures = {a, b};
  std::array<std::vector<float>, 2> embeddings;
  std::array<float, 2> qualities = {};
  state_->run(engine::face_job(pictures, Goal::kPortrait, [&](Photo photo) {
    if (photo.faces.empty()) {
      fail("{}: {}", pictures[photo.index].name(), photo.error.empty() ? "no face was found" : photo.error);
    }
    qualities[photo.index] = photo.faces[0].quality;
    embeddings[photo.index] = std::move(photo.faces[0].embedding);
  }));
  const embed::Matching matching = state_->embedder().matching();
  const float similarity =
      std::clamp(compute::similarity(matching.metric, embeddings[0].data(), embeddings[1].data(),
                                     static_cast<int>(embeddings[0].size())),
                 -1.F, 1.F);
  const float quality = embed::pair_quality(qualities[0], qualities[1]);
  return {similarity, similarity >= threshold.value_or(matching.threshold(1, quality))};
}

}  // namespace mien
