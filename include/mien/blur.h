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
};

/// A moment that a person should check.
struct Doubt {
  enum class Kind {
    kUnseen,     ///< A face was lost, and is covered where it should be.
    kFaint,      ///< What is covered may be no face.
    kUncertain,  ///< A face is covered because it is not clear who it is.
  };

  Kind kind = Kind::kUnseen;
  int track = 0;
  Moment moment;
};

struct BlurSummary {
  std::int64_t frames = 0;
  int tracks = 0;  ///< That were covered.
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
/// left clear, or why a picture failed.
MIEN_API void blur_pictures(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
                            const PhotoSink& sink, const BlurOptions& blur = {},
                            const EngineOptions& options = {});

/// The same for one picture, whose copy comes back as the bytes of a JPEG file. Throws if it cannot be read.
MIEN_API std::vector<std::uint8_t> blur_picture(const Picture& picture, const BlurOptions& blur = {},
                                                const EngineOptions& options = {});

}  // namespace mien
