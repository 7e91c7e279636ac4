#pragma once

// How a correction reaches the same face in a copy of its photo, or in a file that returns.

#include "mien/face.h"
#include "store/photos.h"

namespace mien::store {

/// Whether two boxes in the same pixels are one face.
bool is_same_place(const Box& a, const Box& b);

/// A face, and the same face in copies of its picture, also where that was enrolled.
std::vector<Id> copies_of_face(Database& database, Id face);

/// A user's correction of a face. The face itself may no longer be stored.
struct Correction {
  Id face = 0;
  std::string content;  ///< Of its photo.
  Box box;
  Id person = 0;
  Id group = 0;
  std::string tag;
  std::string old_tags;
};

/// Keeps the corrections of a photo's faces under its content, before they are erased.
void remember_corrections(Database& database, Id photo);

/// The corrections in other photos with these pixels, followed by those kept from removed files.
std::vector<Correction> corrections_for(Database& database, const PhotoRecord& photo);
/// The same for one frame of a video, whose faces have a content of their own.
std::vector<Correction> corrections_for_frame(Database& database, std::string_view content);
/// The correction of one face in a photo with this content, whether or not it is still stored.
std::optional<Correction> correction_of(Database& database, Id face, std::string_view content);

/// Gives a new face of `photo` the correction.
void inherit(Database& database, Id face, const PhotoRecord& photo, const Correction& correction);

/// A face that has a name or a correction.
struct KnownFace {
  Id id = 0;
  std::string content;  ///< Of its photo.
  Box box;
  std::vector<float> embedding;  ///< Empty if the face is no longer stored.
  /// For a box that a user drew, its photo's `dhash`, which tells whether the picture is still the same way
  /// up.
  std::optional<std::int64_t> drawn_on;
};

std::vector<KnownFace> read_known_faces(Database& database, std::string_view path);
std::vector<KnownFace> read_past_faces(Database& database);
bool is_known(Database& database, Id face);

/// The paths of photos that were searched with unusual options, and lack a face that was corrected in them.
std::vector<std::string> photos_lacking_known_faces(Database& database);

}  // namespace mien::store
