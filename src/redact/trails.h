#pragma once

// Each track's detections over a stretch of frames, and where its face should be between and beyond them.

#include <deque>
#include <map>

#include "redact/evidence.h"

namespace mien::redact {

struct PlannerOptions {
  Size frame;
  int reach = 0;         ///< The frames by which a face's track is extended both ways.
  float sure_score = 0;  ///< As in Evidence.

  /// The most frames between two detections that are joined.
  int longest_gap() const { return 8 * reach; }
};

/// One detection. Its box is in the pixels of its scene's first frame, so the camera's motion is taken out.
struct Sighting {
  int track = 0;
  std::int64_t frame = 0;
  Box box;
  float score = 0;
};

/// Where a face that was not detected should be.
struct Guess {
  Box box;                 ///< It holds the face wherever that may be.
  Box face;                ///< Its likeliest place.
  bool is_bridge = false;  ///< Whether it lies between two detections.
  float spread = 0;        ///< How far the face may be from there, in its own sizes.
};

class Trails {
 public:
  explicit Trails(const PlannerOptions& options) : options_(options) {}

  /// The next frame.
  void add(const FrameBoxes& frame);
  /// No frame before this one will be asked about.
  void forget_before(std::int64_t frame);

  /// Those that may have a box in a frame that is still asked about.
  std::vector<int> tracks() const;
  /// By all the frames so far. A piece of a face's trail counts as a face too.
  Verdict verdict(int track) const;
  float confidence(int track) const { return evidence_.at(track).confidence(); }

  /// For a frame in which the track was not detected. It is extended by at most `reach` frames.
  std::optional<Guess> guess(int track, std::int64_t frame, int reach) const;
  /// How far a detected face moves in a frame, on the screen.
  Point velocity_on_screen(int track, std::int64_t frame) const;
  /// If the track's last detection was just so many frames before this one, or its first as many after, and
  /// nothing carries on from there: the mean score of the detections at that end.
  std::optional<float> loose_end(int track, std::int64_t frame, int distance) const;

 private:
  /// From one detection to the next of the same face, which may be another track's.
  struct Link {
    int track = 0;
    std::int64_t frame = 0;
  };
  struct Node : Sighting {
    std::optional<Link> before;
    std::optional<Link> after;
  };
  struct Trail {
    std::deque<Node> nodes;  // By frame.
    int predecessor = 0;     // The latest tracks that it was linked with.
    int successor = 0;
  };
  struct View {
    std::int64_t scene = 0;
    Transform frame_from_scene;
  };

  const View& view(std::int64_t frame) const { return views_[frame - first_frame_]; }
  Box on_screen(const Box& box, std::int64_t frame) const;
  const Node* find(const Link& link) const;
  /// The track's nearest detections before and after a frame, within its scene. Either may be null.
  std::pair<const Node*, const Node*> around(int track, std::int64_t frame) const;
  /// From the detections before a node (-1) or after it (1), in a frame.
  Point velocity(const Node& node, int direction) const;
  bool is_leaving(const Node& node) const;
  /// How far `to` is from where `from` should have come to. Over 1, it is not the same face.
  float stretch(const Node& from, const Sighting& to) const;
  void link_to_own_track(Node& node);
  void link_to_other_track(Node& node);
  Guess bridge(const Node& from, const Node& to, std::int64_t frame) const;
  /// Empty once the face has left the picture.
  std::optional<Guess> extend(const Node& node, std::int64_t frame) const;

  PlannerOptions options_;
  std::int64_t first_frame_ = 0;
  std::deque<View> views_;
  std::map<int, Trail> trails_;
  std::map<int, Evidence> evidence_;
};

}  // namespace mien::redact
