#pragma once

#include "redact/cover_planner.h"

namespace mien::redact {

/// Joins the risks of neighbouring frames into moments, and makes a short list of those.
class DoubtList {
 public:
  /// Frames come in order. A risk joins a moment of its kind and place that ended at most `longest_gap`
  /// frames before.
  void add(std::int64_t frame, const Risk& risk, int longest_gap);

  /// Every moment, the riskiest first. `times` are those of all the frames, or empty for photos.
  std::vector<Doubt> all(std::span<const double> times) const;
  /// The riskiest few, none of them long, so that together they span under a tenth of the frames.
  std::vector<Doubt> shortlist(std::span<const double> times) const;

 private:
  struct Open {
    std::size_t doubt = 0;
    Box box;  // In its last frame.
  };

  std::vector<Doubt> doubts_;
  std::vector<Open> open_;
};

}  // namespace mien::redact
