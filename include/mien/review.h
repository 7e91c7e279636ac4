#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mien/blur.h"

namespace mien {

/// What is covered in a video or in some photos, as a plan file holds it. Each photo counts as a frame.
struct RedactionPlan {
  struct Look {
    CoverStyle style = CoverStyle::kBlur;
    CoverShape shape = CoverShape::kBox;
    bool soft_edge = false;
    float margin = 0;
  };

  /// A track in one frame.
  struct Place {
    std::int64_t frame = 0;
    Box box;                ///< The area to cover, in whole pixels of the upright frame.
    bool is_clear = false;  ///< Whether an exception has left the face clear here.
  };

  /// A person, or something that the user has drawn a box on.
  struct Track {
    int id = 0;
    bool is_drawn = false;  ///< Its cover is then exactly its box, whatever the look's shape and margin.
    bool is_covered = true;
    std::int64_t best_frame = 0;  ///< One that shows it well.
    std::vector<Place> places;    ///< By frame. There is at least one, and at most one in a frame.
  };

  /// The video, or one photo.
  struct Source {
    std::string name;  ///< Without its folder.
    std::string sha256;
    int width = 0;  ///< Upright.
    int height = 0;
  };

  std::vector<Source> sources;
  std::vector<double> times;  ///< Of a video's frames, in seconds. Empty for photos.
  Look look;
  std::vector<Track> tracks;  ///< By id.
  std::vector<Doubt> doubts;  ///< The riskiest first.
};

/// A redaction that is being checked and mended. Each edit is saved to the plan file before it returns, and
/// one that throws changes nothing. Threads may share it.
class MIEN_API Review {
 public:
  /// Both open `blur.plan`, or else analyse the input and write that file. `blur.progress` hears of that
  /// work. Who is covered and how then comes from `blur` only for a new plan. Without a preset or a gallery,
  /// the accurate one is used.
  Review(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
         const EngineOptions& options = {});
  Review(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
         const BlurOptions& blur, const EngineOptions& options = {});

  /// As it is now. Later edits do not change it.
  std::shared_ptr<const RedactionPlan> plan() const;
  /// A pixel's width over its height.
  double pixel_aspect() const;

  /// A JPEG file of a frame, with or without its covers. Frames near the last one come quickly.
  std::vector<std::uint8_t> picture(std::int64_t frame, bool covered, int max_side) const;
  /// A JPEG file of a track in its best frame.
  std::vector<std::uint8_t> thumbnail(int track, int max_side) const;

  /// Covers a track in all its frames, or leaves it clear in all.
  void set_covered(int track, bool covered);
  /// Adds a track, and returns its id. In a video, what is in the box is followed both ways, until it is lost
  /// or for 20 seconds.
  int draw(std::int64_t frame, const Box& box);
  /// Sets a track's box in one frame. With `follows`, it is followed from there in the later frames, as in
  /// `draw`, and that replaces the track's boxes in them.
  void move(int track, std::int64_t frame, const Box& box, bool follows);
  /// Keeps only the track's boxes from `first_frame` to `last_frame`.
  void trim(int track, std::int64_t first_frame, std::int64_t last_frame);
  void remove(int track);
  void set_look(const RedactionPlan::Look& look);

  bool can_undo() const;
  /// Takes back the latest edit of this object.
  void undo();

  /// Writes the output by the plan as it is now, and returns the faces that still show in it. `progress` may
  /// throw to stop it.
  std::vector<Doubt> render(const VideoProgress& progress) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace mien
