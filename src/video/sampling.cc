#include "video/sampling.h"

#include <fmt/format.h>

#include <cmath>
#include <string_view>

namespace mien::video {
namespace {

enum class NalKind { kReferenceSlice, kDisposableSlice, kParameters, kOther };

/// Table 7-1 of H.264. The header's first byte holds nal_ref_idc and then five bits of type.
NalKind kind_of_h264_unit(unsigned header) {
  constexpr unsigned kLastSlice = 5;
  constexpr unsigned kFirstParameters = 7;
  constexpr unsigned kDelimiter = 9;
  constexpr unsigned kFiller = 12;
  const unsigned type = header & 0x1FU;
  if (type <= kLastSlice) return header >> 5U != 0 ? NalKind::kReferenceSlice : NalKind::kDisposableSlice;
  return type < kFirstParameters || type == kDelimiter || type == kFiller ? NalKind::kOther
                                                                          : NalKind::kParameters;
}

/// Table 7-1 of H.265. Of the slices that are no random access points, the even types are disposable.
NalKind kind_of_hevc_unit(unsigned header) {
  constexpr unsigned kFirstAccessPoint = 16;
  constexpr unsigned kFirstParameters = 32;
  constexpr unsigned kDelimiter = 35;
  constexpr unsigned kFiller = 38;
  const unsigned type = header >> 1U;
  if (type < kFirstAccessPoint && type % 2 == 0) return NalKind::kDisposableSlice;
  if (type < kFirstParameters) return NalKind::kReferenceSlice;
  return type == kDelimiter || type >= kFiller ? NalKind::kOther : NalKind::kParameters;
}

}  // namespace

bool Sampling::takes(double time, std::optional<double> previous) const {
  return per_second == 0 || !previous || std::floor(per_second * time) != std::floor(per_second * *previous);
}

std::string Sampling::filter() const {
  if (per_second == 0) return {};
  return fmt::format("select='isnan(prev_t)+not(eq(floor({0}*t),floor({0}*prev_t)))',", per_second);
}

PacketRole role_of(const Packet& packet, VideoCodec codec) {
  constexpr std::string_view kStartCode("\0\0\1", 3);
  const std::string_view bytes(reinterpret_cast<const char*>(packet.bytes.data()), packet.bytes.size());
  PacketRole role;
  bool has_slice = false;
  for (std::size_t start = bytes.find(kStartCode); start != std::string_view::npos;
       start = bytes.find(kStartCode, start + 1)) {
    if (start + kStartCode.size() == bytes.size()) break;
    const unsigned header = packet.bytes[start + kStartCode.size()];
    const NalKind kind = codec == VideoCodec::kH264 ? kind_of_h264_unit(header) : kind_of_hevc_unit(header);
    role.is_reference = role.is_reference || kind == NalKind::kReferenceSlice;
    role.has_parameters = role.has_parameters || kind == NalKind::kParameters;
    has_slice = has_slice || kind == NalKind::kDisposableSlice;
  }
  role.is_reference = role.is_reference || !has_slice;
  return role;
}

}  // namespace mien::video
