#pragma once

// What tracking and blurring share.

#include "engine/pipeline/recognizer.h"
#include "mien/video.h"
#include "video/source.h"

namespace mien::engine {

/// With the gallery, unless its path is empty. The detector also reports faces with as little as
/// `score_share` times the options' minimum score.
std::unique_ptr<Recognizer> open_recognizer(const std::filesystem::path& gallery, EngineOptions options,
                                            float score_share);
/// The same for blurring, where the accurate preset adds CenterFace unless the options name a detector.
std::unique_ptr<Recognizer> open_recognizer_to_cover(const std::filesystem::path& gallery,
                                                     const EngineOptions& options, float score_share);

/// Errors name the video. Frames that are pictures are decoded `for_display` as in media::DecodeOptions, and
/// begin with the `first_picture`.
std::unique_ptr<video::Source> open_video(const Video& video, bool for_display,
                                          std::int64_t first_picture = 0);

/// The files that work on a video reads.
std::vector<std::filesystem::path> files_of(const Video& video, const std::filesystem::path& gallery);

}  // namespace mien::engine
