#pragma once

#include "compute/particles.h"
#include "track/face_template.h"

namespace mien::track {

/// Where a user's box lies about the face in it.
struct Framing {
  Point offset;  ///< In heights of the face.
  Point size;    ///< Likewise.

  static Framing of(const Box& box, const Box& face) {
    return {{(centre(box).x - centre(face).x) / face.height, (centre(box).y - centre(face).y) / face.height},
            {box.width / face.height, box.height / face.height}};
  }
  Box around(const Box& face) const {
    return {centre(face).x + (offset.x - size.x / 2) * face.height,
            centre(face).y + (offset.y - size.y / 2) * face.height, size.x * face.height,
            size.y * face.height};
  }
};

/// One person within one scene.
struct Track {
  int id = 0;                  ///< 0 until it is sure to be a face.
  int max_cooccurring_id = 0;  ///< The highest id that was found in a frame with it.
  compute::Buffer state;  ///< Its filter's. Null while it is away, and only its likeness can bring it back.
  compute::Estimate estimate;
  float usual_similarity = 1;

  bool pinned = false;  ///< Whether it is the user's box.
  std::optional<Framing> framing;

  int misses = 0;                   ///< Detections in a row that did not find it.
  double last_found = 0;            ///< The time of the last that did.
  bool covered = false;             ///< By another track's face, at the last detection.
  double last_crossed = -INFINITY;  ///< The time when it last overlapped another track.
  bool appearance_changed = false;  ///< Whether its similarity has dropped since then.

  FaceTemplate face_template;
  double born = 0;
  double last_embedded = 0;
  std::optional<Match> identity;
  std::vector<Match> nearest;  ///< The gallery's nearest people.
  std::vector<Attribute> attributes;

  bool is_lost() const { return !state; }
  /// A face as it would frame it.
  Box framed(const Box& face) const { return framing ? framing->around(face) : face; }
};

}  // namespace mien::track
