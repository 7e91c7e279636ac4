#include "detect/detector.h"

namespace mien::detect {
namespace {

class WholePicture final : public Detector {
 public:
  std::vector<std::vector<Face>> detect(compute::Workspace& /*workspace*/,
                                        std::span<const compute::DeviceImage> pictures) const override {
    std::vector<std::vector<Face>> faces;
    for (const compute::DeviceImage& picture : pictures) {
      const Box box = {0, 0, static_cast<float>(picture.size.width), static_cast<float>(picture.size.height)};
      faces.push_back({Face{.box = box, .score = 1}});
    }
    return faces;
  }
};

}  // namespace

std::unique_ptr<Detector> make_whole_picture_detector() { return std::make_unique<WholePicture>(); }

}  // namespace mien::detect
