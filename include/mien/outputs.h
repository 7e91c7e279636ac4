#pragma once

#include <filesystem>
#include <span>

#include "mien/export.h"
#include "mien/options.h"

namespace mien {

/// A file that is about to be written.
struct Output {
  enum class Kind {
    kMedia,  ///< A picture or a video.
    kModel,
    kData,  ///< Anything else, such as a page or a list.
  };

  std::filesystem::path path;  ///< Empty for none.
  Kind kind = Kind::kMedia;
  bool in_folder = false;  ///< Whether the user chose only its folder.
};

/// Throws if two outputs are one file, or if writing one would destroy
///  - one of `inputs`, or a model that `options` names;
///  - a gallery, or any other SQLite database;
///  - a picture, video or model, unless the output is of that kind too;
///  - a photo or video that has a camera's metadata, unless `options.force` is set.
///
/// Every call of mien's that writes a result checks this before it starts.
MIEN_API void check_outputs(std::span<const Output> outputs, std::span<const std::filesystem::path> inputs,
                            const EngineOptions& options = {});

}  // namespace mien
