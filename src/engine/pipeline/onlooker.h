#pragma once

#include <set>

#include "engine/pipeline/open_gallery.h"
#include "store/spelling.h"
#include "track/multi_face_tracker.h"
#include "video/source.h"

namespace mien::engine {

/// A pipeline, with a gallery if there is one.
class Onlooker {
 public:
  /// The detector also reports faces with as little as `faintest` times the options' minimum score.
  Onlooker(const std::filesystem::path& gallery, EngineOptions options, float faintest);

  Pipeline& pipeline() { return gallery_ ? gallery_->pipeline() : *pipeline_; }
  /// Null without a gallery.
  Identifier* identifier() const { return identifier_.get(); }
  /// The gallery's people of these names. Throws if it has nobody of one.
  std::set<std::int64_t> people_named(std::span<const std::string> names,
                                      store::Spellings spellings = store::Spellings::kClosest) const;

  /// A follower on the device that suits such a video. It must not outlive this.
  std::unique_ptr<track::MultiFaceTracker> follow(const TrackerOptions& options,
                                                  const track::TrackThresholds& thresholds,
                                                  const video::StreamInfo& info);

 private:
  const embed::Embedder* embedder_on(const Backend& backend);

  std::filesystem::path path_;
  bool needs_embedder_;
  std::optional<OpenGallery> gallery_;
  std::optional<Pipeline> pipeline_;
  std::shared_ptr<Identifier> identifier_;
  std::shared_ptr<compute::Workspace> workspace_;
  std::shared_ptr<compute::Workspace> host_workspace_;  // For the particles, if the device leaves them.
};

/// Errors name the video. Frames that are pictures are decoded `for_display` as in media::DecodeOptions.
std::unique_ptr<video::Source> open_video(const Video& video, bool for_display);

/// The files that work on a video reads.
std::vector<std::filesystem::path> files_of(const Video& video, const std::filesystem::path& gallery);

}  // namespace mien::engine
