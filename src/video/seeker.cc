#include "video/seeker.h"

#include "base/error.h"
#include "video/ffmpeg_source.h"

namespace mien::video {

Seeker::Seeker(Open open, const std::string& file, std::vector<double> times)
    : open_(std::move(open)), file_(file), times_(std::move(times)) {
  if (file.empty()) return;
  Probe probed = probe_for_decoding(file);
  // These store each frame's time. In others ffmpeg guesses it, and differently after a seek.
  if (std::ranges::none_of(std::array{"mov", "matroska", "mpegts", "flv"},
                           [&](const char* name) { return probed.container.starts_with(name); }))
    return;
  Frame first;
  if (!open_file_at(file, probed, 0)->read(first)) return;
  offset_ = first.time - times_.front();
  probed_ = std::move(probed);
}

std::int64_t Seeker::frame_at(double own_time) const {
  constexpr double kRounding = 1e-6;
  const auto time = std::ranges::lower_bound(times_, own_time - offset_ - kRounding);
  return time != times_.end() && *time <= own_time - offset_ + kRounding ? time - times_.begin() : -1;
}

void Seeker::Cursor::read(Frame& frame) {
  const bool had_sought = has_sought_ || !source_;
  if (had_sought) has_sought_ = source_ ? read_on(frame) : seeker_.probed_ && read_after_seeking(frame);
  if (!has_sought_) {
    if (had_sought) source_ = seeker_.open_(next_);
    do {
      if (!source_->read(frame)) fail("it has no frame {}", next_);
    } while (frame.index < next_);
  }
  frame.index = next_;
  frame.time = seeker_.times_.at(next_++);
}

bool Seeker::Cursor::read_after_seeking(Frame& frame) {
  // In a file without an index, decoding begins only at the next key frame.
  for (const double lead : {0.001, 2., 12., 60.}) {
    try {
      source_ = open_file_at(seeker_.file_, seeker_.probed_.value(), seeker_.times_.at(next_) - lead);
      std::int64_t found = -1;
      while (found < next_ && source_->read(frame)) {
        found = seeker_.frame_at(frame.time);
        if (found < 0) return false;
      }
      if (found == next_) return true;
    } catch (const Error&) {
      continue;  // There may be no key frame after it.
    }
  }
  return false;
}

bool Seeker::Cursor::read_on(Frame& frame) {
  return source_->read(frame) && seeker_.frame_at(frame.time) == next_;
}

}  // namespace mien::video
