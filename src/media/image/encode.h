#pragma once

#include <cstdint>
#include <vector>

#include "base/image.h"

namespace mien::media {

/// Lossless, with settings that favour speed over size.
std::vector<std::uint8_t> encode_png(const Image& image);

/// At quality 92, with colour at full resolution so that thin lines and labels stay sharp.
std::vector<std::uint8_t> encode_jpeg(const Image& image);

/// With half-resolution chroma and optimised Huffman tables, for small pictures that are stored in large
/// numbers.
std::vector<std::uint8_t> encode_compact_jpeg(const Image& image, int quality);

}  // namespace mien::media
