#pragma once

// A collection's photos and scenes in forms that a browser shows. Collection describes each call.

#include <optional>

#include "mien/collection.h"
#include "store/gallery_file.h"

namespace mien::collection {

StoredPhoto find_photo(store::GalleryFile& gallery, store::Id id, bool with_hidden);

std::vector<std::uint8_t> encode_preview(store::GalleryFile& gallery, store::Id photo, int max_side);
/// Empty if the face was enrolled, or its file cannot be read as it was indexed.
std::optional<std::vector<std::uint8_t>> encode_portrait(store::GalleryFile& gallery, store::Id face,
                                                         int max_side);
std::vector<std::uint8_t> encode_clip(store::GalleryFile& gallery, store::Id face, ClipFormat format);

}  // namespace mien::collection
