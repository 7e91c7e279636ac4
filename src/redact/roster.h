#pragma once

// The tracks that a plan holds: the tracker's, with the pieces of one person joined.

#include <map>

#include "embed/matching.h"
#include "mien/review.h"
#include "redact/cover_planner.h"

namespace mien::redact {

/// For each of the tracker's tracks: the mean embedding and best quality of its best faces.
using Likenesses = std::map<int, Face>;

class Roster {
 public:
  /// Without `keeps_places`, memory hardly grows with a video's length, and `tracks` has none.
  explicit Roster(bool keeps_places) : keeps_places_(keeps_places) {}

  /// Frames come in order.
  void add(std::int64_t frame, const Cover& cover);

  /// Joins the pieces that surely are one person and are never in one frame. Returns each piece's new number,
  /// which counts from 1 by first appearance.
  std::map<int, int> join(const Likenesses& likenesses, const embed::Matching& matching) const;
  /// How many of the joined tracks are covered in any frame.
  int count_covered(const std::map<int, int>& numbers) const;
  /// It takes the places.
  std::vector<RedactionPlan::Track> take_tracks(const std::map<int, int>& numbers);

 private:
  struct Piece {
    int track = 0;
    std::vector<std::pair<std::int64_t, std::int64_t>> spans;  // First and last frames.
    std::vector<RedactionPlan::Place> places;
    std::int64_t best_frame = 0;
    float merit = -1;
    bool is_ever_covered = false;

    bool meets(const Piece& other) const;
  };

  bool keeps_places_;
  std::vector<Piece> pieces_;  // By first appearance.
  std::map<int, std::size_t> by_track_;
};

}  // namespace mien::redact
