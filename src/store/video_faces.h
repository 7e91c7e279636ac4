#pragma once

// Stores a video's appearances, each as one face with a scene.

#include "store/photo_faces.h"

namespace mien::store {

/// Whether `index` has been asked to read this gallery's videos.
bool reads_videos(Database& database);
void start_reading_videos(Database& database);

/// As `store_photo`. An appearance keeps its id and corrections if it shows the same person at the same time,
/// or is the same shot.
void store_video(Database& database, const PhotoRecord& video, std::span<const DetectedFace> appearances,
                 const embed::Matching& matching);

/// The pairs of faces that are seen at once in a video.
std::vector<std::pair<Id, Id>> read_simultaneous_faces(Database& database, Id video);

}  // namespace mien::store
