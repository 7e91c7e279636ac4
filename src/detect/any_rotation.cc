#include <algorithm>
#include <array>

#include "detect/detector.h"

namespace mien::detect {
namespace {

/// The pixel-exact transform for a picture rotated by one, two or three quarter turns.
Transform picture_from_turned(Size picture, int quarters) {
  const auto right = static_cast<float>(picture.width - 1);
  const auto bottom = static_cast<float>(picture.height - 1);
  const std::array<Transform, 3> turns = {
      {{0, 1, 0, -1, 0, bottom}, {-1, 0, right, 0, -1, bottom}, {0, -1, right, 1, 0, 0}}};
  return turns[quarters - 1];
}

/// A detector often takes an upside-down face for an upright one, but scores it lower than the same face the
/// right way up. Three more views also give three more chances of a false positive, so a new face needs a
/// high score.
void merge_face(std::vector<Face>& faces, Face face) {
  constexpr float kSureScore = 0.8F;
  const auto overlaps = [&](const Face& other) {
    return intersection_over_union(face.box, other.box) > 0.3F;
  };
  const auto beats = [&](const Face& other) { return overlaps(other) && other.score >= face.score; };
  if (face.score < kSureScore || std::ranges::any_of(faces, beats)) return;
  std::erase_if(faces, overlaps);
  faces.insert(std::ranges::upper_bound(faces, face.score, std::greater(), &Face::score), std::move(face));
}

class AnyRotation final : public Detector {
 public:
  explicit AnyRotation(std::unique_ptr<Detector> upright) : upright_(std::move(upright)) {}

  std::vector<std::vector<Face>> detect(compute::Workspace& workspace,
                                        std::span<const compute::DeviceImage> pictures) const override {
    std::vector<std::vector<Face>> faces = upright_->detect(workspace, pictures);
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      const Size size = pictures[i].size;
      for (const int quarters : {1, 2, 3}) {
        const compute::WarpJob job = {pictures[i], picture_from_turned(size, quarters)};
        const compute::DeviceImage turned = {
            workspace.turned.reserve(*workspace.queue, compute::bytes_of(size)),
            quarters == 2 ? size : Size{size.height, size.width}};
        workspace.queue->warp({&job, 1}, turned.size, turned.pixels);
        std::vector<std::vector<Face>> found = upright_->detect(workspace, {&turned, 1});
        for (Face& face : found[0]) {
          move_face(face, job.source_from_target);
          merge_face(faces[i], std::move(face));
        }
      }
    }
    return faces;
  }

 private:
  std::unique_ptr<Detector> upright_;
};

}  // namespace

std::unique_ptr<Detector> with_any_rotation(std::unique_ptr<Detector> upright) {
  return std::make_unique<AnyRotation>(std::move(upright));
}

}  // namespace mien::detect
