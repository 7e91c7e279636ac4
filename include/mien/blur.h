#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mien/video.h"

namespace mien {

enum class CoverStyle { kBlur, kPixelate, kFill };
enum class CoverShape { kBox, kEllipse };

struct BlurOptions {
  CoverStyle style = CoverStyle::kBlur;
  // At most one of these lists may name people of `gallery`. Either way, a face in doubt is covered.
  std::vector<std::string> only;
  std::vector<std::string> except;
  std::filesystem::path gallery;
  VideoProgress progress;  ///< A video's frames count twice.
  /// With `except`: the similarity that a face needs to stay clear, by default far more than a name needs.
  /// With `only`: the similarity from which a face is covered.
  std::optional<float> threshold;
  bool nvenc = false;  ///< For a video, as in PlaybackOptions.

  // What is not given is as in `plan`, or else a box with a hard edge and no further margin.
  bool style_is_stated = false;  ///< Whether a `style` of kBlur also replaces that of `plan`.
  std::optional<CoverShape> shape;
  std::optional<bool> soft_edge;  ///< The cover fades out beyond its edge.
  std::optional<float> margin;    ///< Added on each side of a cover, as a share of its size: from -0.1 to 2.

  /// Portraits of people who stay clear, as with `except`, but with no gallery.
  std::vector<Picture> except_photos;
  std::vector<int> except_tracks;   ///< These tracks stay clear, by their numbers in the plan.
  std::filesystem::path save_plan;  ///< Where to write what is covered; empty for nowhere.
  std::filesystem::path plan;       ///< Such a file, to render with no analysis; empty for none.
  /// So many frames apart, the covered video is searched for faces that still show; 0 for never. By default 5
  /// with `plan`, which may have been edited, and otherwise 30.
  std::optional<int> check_interval;
};

/// A moment that a person should check.
struct Doubt {
  enum class Kind {
    kUnseen,     ///< A face was lost, and is covered where it should be.
    kFaint,      ///< Something is faintly like a face, and is covered only briefly or not at all.
    kUncertain,  ///< A face is covered because it is not clear who it is.
    kVisible,    ///< A face still shows in the result, and was not left clear on purpose.
  };

  Kind kind = Kind::kUnseen;
  int track = 0;  ///< 0 if it belongs to none.
  Moment moment;
  float risk = 0;          ///< From 0 to 1, for ranking: how likely it is that a real face shows.
  std::int64_t frame = 0;  ///< The one to look at first,
  Box box;                 ///< and where.
};

struct BlurSummary {
  std::int64_t frames = 0;
  int tracks = 0;  ///< That were covered.
  /// The riskiest first: every kVisible, and of the others at most 12 a minute, or 5 in a shorter video.
  std::vector<Doubt> doubts;
  /// Every stretch in which `only` or `except` left a face clear. An identity has the stretch's least
  /// similarity.
  std::vector<Appearance> left_clear;
};

/// Writes a copy with the faces covered, the same times and sound, and no tags. It reads the video twice, so
/// it takes no camera or stream. Throws if the video is cut off or the copy cannot be written, and then
/// leaves no output.
MIEN_API BlurSummary blur_video(const Video& video, const std::filesystem::path& output,
                                const BlurOptions& blur = {}, const EngineOptions& options = {});

/// Writes an upright copy of each picture in sRGB and without its metadata, to an output that ends in .jpg,
/// .jpeg or .png. Faces are sought in every rotation. `sink` gets those that were covered and those that were
/// left clear, or why a picture failed. With a `plan`, those faces have only a box.
MIEN_API void blur_pictures(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
                            const PhotoSink& sink, const BlurOptions& blur = {},
                            const EngineOptions& options = {});

/// The same for one picture, whose copy comes back as the bytes of a JPEG file. Throws if it cannot be read.
MIEN_API std::vector<std::uint8_t> blur_picture(const Picture& picture, const BlurOptions& blur = {},
                                                const EngineOptions& options = {});

}  // namespace mien
