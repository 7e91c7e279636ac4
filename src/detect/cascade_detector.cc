#include <algorithm>
#include <cmath>

#include "detect/eyes.h"

namespace mien::detect {
namespace {

/// A cascade gives no score, so confidence comes from the number of windows that agree. One window gets the
/// default minimum score, so that only `min_neighbors` filters faces.
float score_of(int members) {
  constexpr float kLeast = DetectorOptions().min_score;
  constexpr float kMembersToBeSure = 12;
  return kLeast + (1 - kLeast) * (1 - std::exp(static_cast<float>(1 - members) / kMembersToBeSure));
}

class CascadeDetector final : public Detector {
 public:
  CascadeDetector(const compute::Cascade& faces, const std::optional<compute::Cascade>& eyes,
                  const compute::Device& device, const DetectorOptions& options)
      : faces_(faces, device), options_(options) {
    if (eyes) eyes_.emplace(*eyes, device);
  }

  std::vector<std::vector<Face>> detect(compute::Workspace& workspace,
                                        std::span<const compute::DeviceImage> pictures) const override {
    std::vector<std::vector<Cluster>> windows =
        faces_.find_windows(workspace, pictures, {options_.scale_step, options_.min_face});
    std::vector<std::vector<Face>> faces(pictures.size());
    std::vector<FoundFace> found;
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      for (Cluster cluster : group_windows(std::move(windows[i]), options_.min_neighbors)) {
        cluster.width = std::min(cluster.width, pictures[i].size.width - cluster.x);
        cluster.height = std::min(cluster.height, pictures[i].size.height - cluster.y);
        if (score_of(cluster.members) >= options_.min_score)
          faces[i].push_back({cluster.box(), score_of(cluster.members)});
      }
      std::ranges::stable_sort(faces[i], std::greater(), &Face::score);
      for (Face& face : faces[i]) found.push_back({pictures[i], &face});
    }
    locate_eyes(workspace, eyes_, found);
    return faces;
  }

 private:
  CascadeSearch faces_;
  std::optional<CascadeSearch> eyes_;
  DetectorOptions options_;
};

}  // namespace

std::unique_ptr<Detector> make_cascade_detector(const compute::Cascade& faces,
                                                const std::optional<compute::Cascade>& eyes,
                                                const compute::Device& device,
                                                const DetectorOptions& options) {
  return std::make_unique<CascadeDetector>(faces, eyes, device, options);
}

}  // namespace mien::detect
