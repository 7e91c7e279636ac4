#pragma once

// Which faces a contact sheet shows. It has a fixed budget, so that it opens quickly for any collection.

#include "store/listing.h"

namespace mien::collection {

inline constexpr std::size_t kMaxThumbnails = 12'000;

struct Thumbnail {
  const std::string* file = nullptr;
  const Face* face = nullptr;
};

struct Section {
  enum class Kind { kPerson, kGroup, kSingles, kAlike };

  Kind kind = Kind::kGroup;
  std::vector<Thumbnail> shown;  ///< At least one.
  std::size_t faces = 0;         ///< Including those that are not shown.
};

struct SheetPlan {
  /// People by name, groups from the largest down, and the faces that are alone. A search by likeness has one
  /// section.
  std::vector<Section> sections;
  std::size_t left_out = 0;  ///< The number of sections that did not fit.
};

/// The plan points into `photos`.
SheetPlan plan_sheet(std::span<const store::ListedPhoto> photos, std::size_t budget = kMaxThumbnails);

}  // namespace mien::collection
