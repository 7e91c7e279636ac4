#pragma once

// Finds who appears when in a video, from a sample of its frames.

#include "engine/runtime/model_set.h"
#include "track/appearances.h"
#include "video/probe.h"

namespace mien::engine {

/// The device for searching videos of so many bytes in all. It loads the models, so that a missing one is
/// not taken for the fault of a video.
WorkspacePool& prepare_for_videos(ModelSet& models, double bytes);

/// What one video may use. Several may be searched at once, each by a thread of its own.
struct VideoResources {
  ModelSet& models;
  WorkspacePool& pool;
  int threads = 1;  ///< Its result does not depend on their number.
};

struct SearchedVideo {
  Size size;           ///< Of its frames.
  std::string notice;  ///< Why a GPU left the decoding to ffmpeg, if one did.
};

/// Gives `sink` each appearance. Errors give the cause alone.
SearchedVideo find_appearances(const VideoResources& resources, const std::string& file,
                               const video::Probe& probed, const track::AppearanceTracker::Sink& sink);

/// The best face of the one person whom a video mainly shows, and the size of its frames. Throws if there is
/// no such person.
std::pair<track::CroppedFace, Size> find_main_person(const VideoResources& resources,
                                                     const std::string& file);

}  // namespace mien::engine
