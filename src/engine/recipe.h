#pragma once

// Which models go with a gallery.

#include "engine/pipeline.h"
#include "gallery/file.h"

namespace mien::engine {

/// Fills in what the options leave open.
EngineOptions with_remembered_models(EngineOptions options, const std::optional<gallery::Recipe>& recipe);

gallery::Recipe recipe_of(Pipeline& pipeline);

/// Throws, naming the gallery, if it was built with another embedder.
void check_embedder(const std::string& gallery, const std::optional<gallery::Recipe>& stored,
                    Pipeline& pipeline);

}  // namespace mien::engine
