#pragma once

#include <filesystem>

#include "base/frame.h"
#include "video/source.h"

namespace mien::test {

/// Runs ffmpeg, and throws if it fails. The words of `options` are split at spaces.
void run_ffmpeg(std::string_view options, const std::filesystem::path& output);

/// Writes 30 frames of a moving pattern, 322x194 unless `options` scale it, and returns the file.
std::string write_pattern(const std::filesystem::path& file, std::string_view options);

/// Copies a video, and marks it to be shown turned by so many degrees anticlockwise.
std::string write_rotated(const std::string& source, const std::filesystem::path& file, int degrees);

/// As ffmpeg decodes them.
std::vector<Frame> frames_of(video::Source& source);
std::vector<Frame> frames_of(const std::string& file);

}  // namespace mien::test
