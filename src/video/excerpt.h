#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace mien::video {

/// Encodes the seconds from `start` to `end` of a video, with its sound, as an MP4 file that is either whole
/// or missing.
void write_excerpt(const std::string& file, double start, double end, const std::filesystem::path& output);

/// The same seconds as the bytes of a small file that browsers play: 8-bit H.264 in MP4, or else VP8 in WebM.
std::vector<std::uint8_t> encode_for_browsers(const std::string& file, double start, double end,
                                              bool as_webm);

/// The upright frame at this time, as the bytes of a PPM file.
std::vector<std::uint8_t> read_still(const std::string& file, double time);

}  // namespace mien::video
