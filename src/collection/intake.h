#pragma once

// From files to the rows that a gallery keeps of them.

#include "collection/disk.h"
#include "collection/workshop.h"
#include "gallery/photo_faces.h"

namespace mien::collection {

/// What was found in one file.
struct Finding {
  std::string error;     ///< Why it could not be read.
  bool damaged = false;  ///< Whether that lies in its content, so that another try is of no use.
  std::string digest;
  std::string content;
  std::int64_t glance = 0;
  Size size;
  std::vector<gallery::Sighting> sightings;
  std::string tag_error;        ///< Why its sidecar could not be read.
  int sidecar_orientation = 0;  ///< As in gallery::SidecarState.
};

/// Receives each file's position and finding, in order, possibly on a worker thread.
using FindingSink = std::function<void(std::size_t, Finding)>;

void take_in(engine::Pipeline& pipeline, std::span<const DiskFile* const> files, const FindingSink& take);

/// The options that decide which faces are found, as far as they are not the gallery's usual ones. Galleries
/// store this text.
std::string search_of(const EngineOptions& options, const std::optional<gallery::Recipe>& recipe);

}  // namespace mien::collection
