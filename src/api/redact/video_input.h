#pragma once

#include "mien/review.h"
#include "video/source.h"

namespace mien::engine {

/// A video that can be read many times. One that comes through a pipe is copied, to a file without a name.
class VideoInput {
 public:
  /// Throws for a camera or stream. `output` says on which disk a copy may lie.
  VideoInput(Video video, const std::filesystem::path& output);

  const std::string& name() const { return video_.name; }
  /// Empty for a folder of frames.
  std::string file() const;

  /// At its start; a folder of frames at its `first_picture`. Errors name it.
  std::unique_ptr<video::Source> open(std::int64_t first_picture = 0) const;
  /// What ties a plan to it. It reads the whole file.
  RedactionPlan::Source describe(Size frames) const;

 private:
  Video video_;
  UniqueFd copy_;
};

}  // namespace mien::engine
