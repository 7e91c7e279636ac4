#pragma once

// Joins the faces of frames that lie up to a second apart into appearances. Heads move too far in that time
// for a particle filter, so faces are matched by their embeddings, and by their places where those say
// little.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/image.h"
#include "embed/matching.h"

namespace mien::track {

struct CroppedFace {
  Face face;
  Image crop;
  std::string frame;  ///< A digest of the frame's pixels.
};

class AppearanceTracker {
 public:
  /// Receives each appearance after its end: its best face, with a scene and the mean embedding of its best
  /// few.
  using Sink = std::function<void(CroppedFace)>;

  AppearanceTracker(const embed::Matching& matching, Sink sink)
      : matching_(matching), sink_(std::move(sink)) {}

  /// Whether the last frame had a face.
  bool is_following() const;
  /// Whether a face in the next frame lies where a readable one was just embedded, and so can go without an
  /// embedding.
  bool is_expected(const Box& box) const;

  void add_frame(double time, std::vector<CroppedFace> faces);
  /// `end` is the end of the video.
  void finish(double end);

 private:
  struct Track {
    Scene scene;
    Box box;         ///< The last, at `last_time`.
    Point velocity;  ///< Of its centre, in pixels a second.
    Face latest;     ///< The last face that was embedded.
    Face trusted;    ///< The same, but never a poor face after a better one.
    double last_time = 0;
    bool last_was_embedded = false;
    int frames = 0;
    std::vector<Face> best;  ///< The best first.
    Image crop;              ///< Of the first of those, as is `frame`.
    std::string frame;
  };

  float affinity(const Track& track, double time, const Face& face) const;
  float continuity(const Track& track, double time, const Face& face) const;
  float lead_over(const Face& face, const Face& known, std::size_t candidates) const;
  void extend(Track& track, double time, CroppedFace seen) const;
  void close(Track& track) const;

  embed::Matching matching_;
  Sink sink_;
  std::vector<Track> tracks_;
  double previous_time_ = -1;
};

}  // namespace mien::track
