#include "redact/track_log.h"

#include <unistd.h>

#include "base/error.h"

namespace mien::redact {
namespace {

struct Header {
  std::uint32_t cut;
  std::uint32_t faces;
  Transform motion;
  double time;
};

template <typename T>
std::span<const std::uint8_t> raw(std::span<const T> values) {
  return {reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()};
}

}  // namespace

void TrackLog::append(const FrameBoxes& frame) {
  const Header header = {frame.cut, static_cast<std::uint32_t>(frame.faces.size()), frame.motion, frame.time};
  with_context("the list of faces cannot be written", [&] {
    file_.write_all(raw<Header>({&header, 1}));
    file_.write_all(raw<TrackBox>(frame.faces));
  });
}

std::optional<FrameBoxes> TrackLog::next() {
  const auto take = [&](void* target, std::size_t bytes) {
    const ssize_t count = pread(file_.number(), target, bytes, read_);
    read_ += count;
    return static_cast<std::size_t>(count) == bytes;
  };
  Header header{};
  if (!take(&header, sizeof header)) return std::nullopt;
  FrameBoxes frame = {header.cut != 0, std::vector<TrackBox>(header.faces), header.motion, header.time};
  if (!take(frame.faces.data(), header.faces * sizeof(TrackBox))) fail("the list of faces cannot be read");
  return frame;
}

}  // namespace mien::redact
