#pragma once

// A coarse-to-fine search scans a large picture shrunk and with a low score, and then scans at full size only
// around the hints that this gives.

#include "detect/detector.h"
#include "detect/selection.h"
#include "detect/tiling.h"

namespace mien::detect {

/// The scan that gives the hints.
struct CoarseScan {
  float shrink = 1;
  float min_score = 0;
  float likely_score = 0;  ///< A hint with less is seldom a face, and gets just enough of a look to tell.
  float largest_hint = 0;  ///< In pixels. Level 1 places a larger face as well as a closer look would.
};

/// Empty if these options scan all of a large picture at full size, or none of it.
std::optional<CoarseScan> coarse_scan_for(const DetectorOptions& options);

/// Plans the scans of one picture at full size.
class CloserLooks {
 public:
  /// `tiles` are those of a full search at level 0. Windows' sides are multiples of `step`.
  CloserLooks(std::vector<Tile> tiles, int step, const DetectorOptions& options)
      : tiles_(std::move(tiles)), step_(step), options_(options) {}

  /// Windows around the hints, or a whole tile where that costs little more. The network sees a window's
  /// pixels on the same grid as its tile's, and so finds nearly the same boxes and landmarks.
  std::vector<Tile> around(std::vector<Proposal> hints);
  /// The tiles, of those not yet scanned, in which so many faces are small that others were likely missed.
  std::vector<Tile> at_crowds(const std::vector<Proposal>& found);

 private:
  std::size_t tile_of(const Box& box) const;
  Tile window_around(const Rect& wanted, const Tile& tile) const;

  std::vector<Tile> tiles_;
  int step_;
  const DetectorOptions& options_;
  CoarseScan coarse_ = coarse_scan_for(options_).value_or(CoarseScan());
  std::vector<bool> is_scanned_ = std::vector<bool>(tiles_.size());
};

}  // namespace mien::detect
