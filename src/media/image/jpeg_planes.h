#pragma once

#include "base/geometry.h"
#include "base/image.h"

namespace mien::media {

/// A place in a plane of samples.
struct PlaneCursor {
  std::uint8_t* samples = nullptr;
  std::ptrdiff_t stride = 0;
};

/// A JPEG's decoded samples: luma, and either two planes of chroma or none.
class JpegPlanes {
 public:
  /// The chroma's size is the luma's over `subsampling`, which is 1 or 2 each way. The samples start
  /// undefined.
  JpegPlanes(Size luma, Size subsampling, int components);

  PlaneCursor at(int component, int x, int y) const {
    const std::ptrdiff_t stride = component == 0 ? luma_.width : chroma_.width;
    return {planes_[component].get() + y * stride + x, stride};
  }

  /// The top left pixels. Chroma is interpolated linearly, as libjpeg does.
  Image to_rgb(Size size) const;

 private:
  void interpolate_chroma(int component, int y, int width, std::uint16_t* sums, std::uint8_t* row) const;

  Size luma_;
  Size chroma_;
  std::array<std::unique_ptr<std::uint8_t[]>, 3> planes_;
};

}  // namespace mien::media
