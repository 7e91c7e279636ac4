#include "video/matroska.h"

#include <cmath>

#include "video/y4m.h"

namespace mien::video {
namespace {

enum Id : std::uint32_t {
  kEbml = 0x1A45DFA3,
  kDocType = 0x4282,
  kSegment = 0x18538067,
  kInfo = 0x1549A966,
  kTimestampScale = 0x2AD7B1,
  kTracks = 0x1654AE6B,
  kTrackEntry = 0xAE,
  kTrackNumber = 0xD7,
  kTrackType = 0x83,
  kCodecId = 0x86,
  kDefaultDuration = 0x23E383,
  kVideo = 0xE0,
  kPixelWidth = 0xB0,
  kPixelHeight = 0xBA,
  kFourCc = 0x2EB524,
  kColour = 0x55B0,
  kRange = 0x55B9,
  kCluster = 0x1F43B675,
  kTimestamp = 0xE7,
  kSimpleBlock = 0xA3,
};

constexpr std::uint64_t kUnknownSize = (std::uint64_t{1} << 56U) - 1;

std::string big_endian(std::uint64_t value) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string opening(Id id, std::uint64_t size) {
  const std::string name = big_endian(id);
  return name.substr(name.find_first_not_of('\0')) + big_endian(std::uint64_t{1} << 56U | size);
}

std::string element(Id id, const std::string& content) { return opening(id, content.size()) + content; }
std::string number(Id id, std::uint64_t value) { return element(id, big_endian(value)); }

std::string four_cc(const FrameFormat& format) {
  const std::string sampling = sampling_name(format);
  if (format.depth > 8)
    return {'Y', '3', static_cast<char>(10 * format.shift_x + format.shift_y),
            static_cast<char>(format.depth)};
  return sampling == "420" ? "I420" : sampling == "422" ? "Y42B" : sampling == "411" ? "Y41B" : "444P";
}

}  // namespace

std::string matroska_header(const StreamInfo& info) {
  const FrameFormat& format = info.format;
  const std::string video = number(kPixelWidth, format.size.width) +
                            number(kPixelHeight, format.size.height) + element(kFourCc, four_cc(format)) +
                            element(kColour, number(kRange, format.full_range ? 2 : 1));
  const std::string track =
      number(kTrackNumber, 1) + number(kTrackType, 1) + element(kCodecId, "V_UNCOMPRESSED") +
      number(kDefaultDuration, std::llround(1e9 / info.rate.value())) + element(kVideo, video);
  return element(kEbml, element(kDocType, "matroska")) + opening(kSegment, kUnknownSize) +
         element(kInfo, number(kTimestampScale, 1000)) + element(kTracks, element(kTrackEntry, track));
}

std::string matroska_frame_header(double seconds, std::size_t bytes) {
  const std::string block = {'\x81', 0, 0, '\x80'};  // Track 1, at its cluster's time, a key frame.
  const std::string start =
      number(kTimestamp, std::llround(seconds * 1e6)) + opening(kSimpleBlock, block.size() + bytes) + block;
  return opening(kCluster, start.size() + bytes) + start;
}

}  // namespace mien::video
