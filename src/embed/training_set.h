#pragma once

#include <set>
#include <vector>

#include "embed/features.h"

namespace mien::embed {

/// The features of faces whose people are known.
struct TrainingSet {
  Layout layout;
  std::vector<float> features;  ///< [faces][parts][inputs]
  std::vector<int> people;      ///< [faces]

  int count() const { return static_cast<int>(people.size()); }
  int count_people() const { return static_cast<int>(std::set(people.begin(), people.end()).size()); }

  std::span<const float> features_of(std::size_t face) const {
    return std::span(features).subspan(face * layout.features(), layout.features());
  }

  void add(std::span<const float> face, int person) {
    features.insert(features.end(), face.begin(), face.end());
    people.push_back(person);
  }

  /// [faces][inputs]
  std::vector<float> part(std::size_t index) const {
    std::vector<float> rows;
    rows.reserve(people.size() * layout.inputs);
    for (int face = 0; face < count(); ++face) {
      const std::span row = features_of(face).subspan(index * layout.inputs, layout.inputs);
      rows.insert(rows.end(), row.begin(), row.end());
    }
    return rows;
  }
};

}  // namespace mien::embed
