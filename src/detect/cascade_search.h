#pragma once

#include <memory>
#include <vector>

#include "compute/scratch.h"

namespace mien::detect {

/// A box in whole pixels, and how many windows agree on it.
struct Cluster {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  int members = 1;

  Box box() const {
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(width),
            static_cast<float>(height)};
  }
};

struct SearchRange {
  double scale_step = 1.1;
  int smallest = 0;  ///< The longer side of a window, in the picture's pixels.
  int largest = kMaxSide;
};

/// Finds the windows of every size that a cascade accepts. Threads may share it.
class CascadeSearch {
 public:
  CascadeSearch(const compute::Cascade& cascade, const compute::Device& device)
      : window_(cascade.window), scanner_(device.prepare_cascade(cascade)) {}

  /// The accepted windows of each picture.
  std::vector<std::vector<Cluster>> find_windows(compute::Workspace& workspace,
                                                 std::span<const compute::DeviceImage> pictures,
                                                 const SearchRange& range) const;

 private:
  Size window_;
  std::unique_ptr<compute::CascadeScanner> scanner_;
};

/// Like OpenCV's groupRectangles. Groups similar windows, and keeps the mean of each group with more than
/// `min_neighbors` members, except for weak groups inside strong ones. With 0, the windows are returned
/// unchanged.
std::vector<Cluster> group_windows(std::vector<Cluster> windows, int min_neighbors);

}  // namespace mien::detect
