#pragma once

// What `blur` and `review` share.

#include "inputs.h"
#include "options.h"

namespace mien::cli {

/// The work that INPUT, OUTPUT and the options ask for: on a video, or else on photos.
struct Redaction {
  BlurOptions blur;
  std::optional<Video> video;
  std::optional<Inputs> photos;
  std::vector<std::filesystem::path> outputs;  ///< The video's, or one for each photo.
};

/// It makes the folders for the photos' outputs.
Redaction redaction_of(const Options& options);

}  // namespace mien::cli
