#pragma once

// Which models go with a gallery.

#include "engine/runtime/model_set.h"
#include "store/gallery_file.h"

namespace mien::engine {

/// Fills in what the options leave open.
EngineOptions with_remembered_models(EngineOptions options,
                                     const std::optional<store::ModelSignature>& signature);

store::ModelSignature signature_of(ModelSet& models);

/// Throws, naming the gallery, if it was built with another embedder.
void check_embedder(const std::string& gallery, const std::optional<store::ModelSignature>& stored,
                    ModelSet& models);

}  // namespace mien::engine
