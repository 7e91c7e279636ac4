#pragma once

// What every kind of training does with its labelled pictures.

#include "engine/pipeline/pipeline.h"
#include "mien/gallery.h"

namespace mien::engine {

/// Finds out before the work that its results could not be kept, or would destroy a file. Empty pictures are
/// not wanted.
void check_training_outputs(const std::filesystem::path& model,
                            std::span<const std::filesystem::path> pictures,
                            std::span<const std::span<const Portrait>> sets, const EngineOptions& options);

/// Empty if none of the pictures can be read.
std::optional<Size> commonest_size(std::span<const Portrait> portraits, ModelSet& models);

/// Takes portraits through a pipeline. `measure` gets each picture's dominant face on any thread, and `keep`
/// then gets its label in input order. Either may throw to leave the picture out, which `sink` hears of.
void load_training_set(std::span<const Portrait> portraits, ModelSet& models, bool embeds,
                       const std::function<void(compute::Workspace&, Item&)>& measure,
                       const std::function<void(std::size_t index, const std::string& label)>& keep,
                       const PhotoSink& sink);

}  // namespace mien::engine
