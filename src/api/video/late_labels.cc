#include "api/video/late_labels.h"

#include <algorithm>

namespace mien::engine {

void LateLabels::add(std::span<const TrackedFace> faces) {
  counts_.push_back(static_cast<std::uint32_t>(faces.size()));
  for (const TrackedFace& face : faces) {
    const auto [latest, is_new] = latest_.try_emplace(face.track);
    if (is_new || labels_[latest->second].liveness != face.liveness ||
        !std::ranges::equal(labels_[latest->second].attributes, face.attributes, {}, &Attribute::label,
                            &Attribute::label)) {
      latest->second = static_cast<std::uint32_t>(labels_.size());
      labels_.push_back(face);
    }
    labels_[latest->second].identity = face.identity;
    marks_.push_back({face.box, latest->second});
  }
}

std::vector<TrackedFace> LateLabels::take() {
  std::vector<TrackedFace> faces;
  if (counts_.empty()) return faces;
  for (; faces.size() < counts_.front(); marks_.pop_front()) {
    TrackedFace& face = faces.emplace_back(labels_[marks_.front().label]);
    face.box = marks_.front().box;
    face.identity = labels_[latest_.at(face.track)].identity;
  }
  counts_.pop_front();
  return faces;
}

}  // namespace mien::engine
