#pragma once

#include "base/geometry.h"
#include "base/image.h"

namespace mien {

/// A rectangle of a picture.
struct ImageRegion {
  Rect place;
  Image image;
};

/// A picture that is decoded at a quarter of its size, and at full size only where it is read. One thread at
/// a time.
class PartialImage {
 public:
  static constexpr int kShrink = 4;

  virtual ~PartialImage() = default;

  virtual Size size() const = 0;
  /// Each pixel is the mean of a square of kShrink pixels.
  virtual const Image& quarter() const = 0;
  /// A region that includes `wanted`, which must lie within the picture. It lasts as long as this object.
  virtual const ImageRegion& read(const Rect& wanted) = 0;
};

}  // namespace mien
