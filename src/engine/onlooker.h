#pragma once

#include <set>

#include "engine/open_gallery.h"
#include "track/follower.h"
#include "video/source.h"

namespace mien::engine {

/// A pipeline, with a gallery if there is one.
class Onlooker {
 public:
  /// The detector also reports faces with as little as `faintest` times the options' minimum score.
  Onlooker(const std::filesystem::path& gallery, EngineOptions options, float faintest);

  Pipeline& pipeline() { return gallery_ ? gallery_->pipeline() : *pipeline_; }
  /// Null without a gallery.
  Namer* namer() const { return namer_.get(); }
  /// The gallery's people of these names. Throws if it has nobody of one.
  std::set<std::int64_t> people_named(std::span<const std::string> names) const;

  /// A follower on the device that suits so many pixels to detect in. It must not outlive this.
  std::unique_ptr<track::Follower> follow(const TrackerOptions& options, const track::Temper& temper,
                                          double pixels);

 private:
  const describe::Embedder* embedder_on(const Backend& backend);

  std::filesystem::path path_;
  bool needs_embedder_;
  std::optional<OpenGallery> gallery_;
  std::optional<Pipeline> pipeline_;
  std::shared_ptr<Namer> namer_;
  std::shared_ptr<compute::Workspace> workspace_;
  std::shared_ptr<compute::Workspace> host_workspace_;  // For the particles, if the device leaves them.
};

/// Errors name the video.
std::unique_ptr<video::Source> open_video(const Video& video);

/// Throws if the output is the video, one of its frames, or the gallery.
void check_not_an_input(const std::filesystem::path& output, const Video& video,
                        const std::filesystem::path& gallery);

/// In all a video's frames; for one of unknown length, in a minute's.
double guess_pixels(const video::StreamInfo& info);

}  // namespace mien::engine
