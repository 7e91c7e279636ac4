#pragma once

// Turns the faces in one camera's frames into visits: one arrival and one departure for each stay.
//
// A new face is a candidate. It is announced once two looks agree on a name, or a few good ones show that it
// has none. Any other face gets a few seconds in which to be recognised, and is not announced at all while it
// may be someone who has arrived already.

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "base/image.h"
#include "embed/matching.h"
#include "mien/watch.h"

namespace mien::engine {

struct Sighting {
  Face face;       ///< Embedded and named, unless it was expected.
  Image snapshot;  ///< May be empty.
};

/// What depends on the gallery.
struct VisitRules {
  embed::Matching matching;
  float stranger_below = 0;  ///< A good face is clearly a stranger's if nobody enrolled is this similar.
};

class Visits {
 public:
  /// Receives an event without its camera and its time, that time, and the visit's best picture.
  using Sink = std::function<void(WatchEvent, double, const Image&)>;

  /// `last_id` counts the visits of all cameras. Times are in seconds.
  Visits(double absence, std::int64_t& last_id, Sink sink)
      : absence_(absence), last_id_(last_id), sink_(std::move(sink)) {}

  bool empty() const { return visits_.empty(); }
  /// Whether a new face is in sight, for which every further look counts.
  bool is_deciding(double time) const;
  /// Whether a face lies where one was embedded in the last `trust` seconds, and so can go without an
  /// embedding.
  bool is_expected(const Box& box, double time, double trust) const;
  std::ptrdiff_t faces_in_sight() const;

  void add_frame(double time, std::vector<Sighting> sightings, const VisitRules& rules);
  /// For when the gallery has changed. `name` sets a face's identity and similarity anew.
  void rename(double time, const std::function<void(Face&)>& name);
  /// Everyone leaves.
  void end(const std::string& reason);

 private:
  struct Visit {
    std::int64_t id = 0;  ///< 0 for a candidate.
    double first_seen = 0;
    double last_seen = 0;
    double last_embedded = 0;
    double absent_for = 0;  ///< Time without frames does not count.
    bool is_in_sight = false;
    Box box;
    int sure_detections = 0;
    std::vector<Face> looks;  ///< The latest few that are good enough to name, the newest last.
    Face best;                ///< The look that gave it its name, or else the one of the highest quality.
    std::optional<Match> identity;
    Image snapshot;
    float snapshot_merit = 0;
  };

  static float affinity(const Visit& visit, const Face& face, const embed::Matching& matching);
  static void extend(Visit& visit, double time, Sighting seen, bool is_alike);
  void match(double time, std::vector<Sighting> sightings, const embed::Matching& matching);
  /// Both return the visit that this one may be a part of, or null.
  Visit* give_name(Visit& visit, const Face& proof, double time);
  Visit* judge_stranger(Visit& visit, double time, const VisitRules& rules);
  void announce(Visit& visit);
  void report(WatchEvent::Kind kind, const Visit& visit, double time, const std::string& reason = {}) const;

  double absence_;
  std::int64_t& last_id_;
  Sink sink_;
  std::list<Visit> visits_;
  double previous_time_ = 0;
};

}  // namespace mien::engine
