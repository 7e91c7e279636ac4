#pragma once

#include <map>

#include "api/video/video_recognizer.h"
#include "mien/blur.h"
#include "redact/track_log.h"

namespace mien::engine {

/// The faintest face that is covered, as a share of the minimum score.
inline constexpr float kCoveredShare = 0.75F;

/// Judges whether one face may stay clear. A wrong cover costs little and a wrong gap a lot, so staying clear
/// takes far more evidence than a name does.
class RedactionPolicy {
 public:
  /// `min_score` is what a face in a portrait needs.
  RedactionPolicy(const BlurOptions& blur, Recognizer& recognizer, float min_score);

  /// Null without a gallery or portraits.
  const std::shared_ptr<analysis::Identifier>& identifier() const { return identifier_; }
  bool needs_names() const { return !listed_.empty(); }
  const embed::Matching& matching() const { return matching_; }
  /// How faces must be named before they are judged.
  IdentifyOptions naming() const { return {covers_listed_ ? std::nullopt : threshold_}; }

  /// `is_vouched_for` says that the face closely matches a better one of its track, which was judged clear.
  redact::Judgement judge(const Face& face, Size picture, bool is_vouched_for = false) const;
  /// Whether all of a track must be covered, by the people nearest to the mean of its best faces.
  bool covers_track_like(std::span<const Match> nearest) const;

 private:
  float similarity_to_listed(const Face& face) const;
  bool is_seen_well(const Face& face, Size picture) const;
  bool is_surely_listed(const Face& face) const;

  std::shared_ptr<analysis::Identifier> identifier_;
  bool covers_listed_;
  std::optional<float> threshold_;
  std::map<std::int64_t, std::vector<std::span<const float>>> listed_;  // Each person's embeddings.
  embed::Matching matching_;
  float sure_score_ = 0;
  float likely_ = 1;  // The similarity from which a face may be a listed person's.
};

}  // namespace mien::engine
