#pragma once

// Names that photos and their sidecars give to faces.

#include <string>
#include <vector>

#include "mien/face.h"
#include "store/photos.h"

namespace mien::store {

/// Applies a face's tag, which may be empty, unless it is the same as last time: a correction made in the
/// gallery outranks an older tag. A face that is tagged as a forgotten person is erased.
void take_tag(Database& database, Id face, std::string_view tag);

/// Whether someone of this name was forgotten, and nobody has it now or had it before a rename.
bool is_forgotten(Database& database, std::string_view name);

struct TaggedFace {
  Id id = 0;
  Box box;
  std::string name;  ///< The gallery's; empty for a stranger.
  bool has_tag = false;
};

std::vector<TaggedFace> read_tagged_faces(Database& database, std::string_view path);

/// Records that the face's tag is now this name.
void note_tag(Database& database, Id face, std::string_view name);
/// Records the state of a photo's sidecar when its tags were last read.
void note_sidecar(Database& database, std::string_view path, const SidecarState& sidecar);

}  // namespace mien::store
