#include "engine/recipe.h"

#include "base/error.h"
#include "engine/model_files.h"

namespace mien::engine {

EngineOptions with_remembered_models(EngineOptions options, const std::optional<gallery::Recipe>& recipe) {
  if (!recipe) return options;
  if (options.detector.empty()) options.detector = recipe->detector;
  if (options.embedder.empty()) options.embedder = recipe->embedder;
  if (options.detector_input.empty() && lasting_choice(options.detector) == recipe->detector)
    options.detector_input = recipe->detector_input;
  // A file that has moved is still the same embedder, if the fingerprint then agrees.
  if (options.embedder_input.empty() && !is_trained_model(options.embedder))
    options.embedder_input = recipe->embedder_input;
  return options;
}

gallery::Recipe recipe_of(Pipeline& pipeline) {
  const EngineOptions& options = pipeline.options();
  return {lasting_choice(pipeline.detector()), lasting_choice(options.embedder),
          pipeline.embedder().fingerprint(), options.detector_input, options.embedder_input};
}

void check_embedder(const std::string& gallery, const std::optional<gallery::Recipe>& stored,
                    Pipeline& pipeline) {
  if (!stored) return;
  const gallery::Recipe own = about(gallery, [&] { return recipe_of(pipeline); });
  if (own.fingerprint == stored->fingerprint) return;
  if (own.embedder == stored->embedder && own.embedder_input != stored->embedder_input) {
    fail(
        "{} was built with {} as the embedder's input, not {}. Leave out --embedder-input, or start a new "
        "gallery.",
        gallery, stored->embedder_input.empty() ? "the usual pixels" : stored->embedder_input,
        own.embedder_input);
  }
  if (own.embedder == stored->embedder) {
    fail("{} was built with another version of {}. Restore that file, or start a new gallery.", gallery,
         own.embedder);
  }
  fail("{} was built with {}, not {}. Leave out --embedder, or start a new gallery.", gallery,
       stored->embedder, pipeline.options().embedder);
}

}  // namespace mien::engine
