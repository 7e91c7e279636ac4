#pragma once

// The pixels that an editor shows.

#include "api/redact/video_input.h"
#include "redact/plan.h"

namespace mien::engine {

/// The video or the photos of a review. Threads may share it.
class ReviewMedia {
 public:
  virtual ~ReviewMedia() = default;

  virtual double pixel_aspect() const { return 1; }
  /// A frame with these areas covered. Those near it then come quickly.
  virtual Image show(std::int64_t frame, std::span<const redact::Area> areas,
                     const RedactionPlan::Look& look) = 0;
  /// A frame as it is, leaving those that were made ready by `show`.
  virtual Image glance(std::int64_t frame) = 0;
  /// Where what is in the box goes in the later frames (1) or came from in the earlier ones (-1).
  virtual std::vector<RedactionPlan::Place> follow(std::int64_t frame, const Box& box, int direction) = 0;
};

/// Neither may outlive its first argument.
std::unique_ptr<ReviewMedia> open_review_media(const VideoInput& input, std::vector<double> times);
std::unique_ptr<ReviewMedia> open_review_media(std::span<const Picture> pictures);

}  // namespace mien::engine
