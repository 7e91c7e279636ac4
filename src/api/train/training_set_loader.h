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

/// Takes portraits through a pipeline.
class TrainingSetLoader {
 public:
  TrainingSetLoader(std::span<const Portrait> portraits, ModelSet& models)
      : portraits_(portraits), models_(models) {}

  /// Of the first `count` pictures. Empty if none can be read.
  std::optional<Size> commonest_size(std::size_t count) const;

  /// `measure` gets each picture's dominant face on any thread, and `keep` then gets its label in input
  /// order. Either may throw to leave the picture out, which `sink` hears of.
  void collect(bool embeds, const std::function<void(compute::Workspace&, Item&)>& measure,
               const std::function<void(std::size_t index, const std::string& label)>& keep,
               const PhotoSink& sink) const;

 private:
  Job job_for(std::size_t count) const;

  std::span<const Portrait> portraits_;
  ModelSet& models_;
};

}  // namespace mien::engine
