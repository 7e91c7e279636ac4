#pragma once

#include <algorithm>
#include <span>

namespace mien::engine {

/// Goes through a list in order. Calls `on_photos(first, run)` for each unbroken run of photos, which the
/// pipeline takes together, and `on_video(index)` for each video.
template <typename Input, typename IsVideo, typename OnPhotos, typename OnVideo>
void for_photos_and_videos(std::span<Input> inputs, const IsVideo& is_video, const OnPhotos& on_photos,
                           const OnVideo& on_video) {
  for (std::size_t first = 0; first < inputs.size();) {
    const std::span rest = inputs.subspan(first);
    const std::size_t photos = std::ranges::find_if(rest, is_video) - rest.begin();
    photos == 0 ? on_video(first) : on_photos(first, rest.first(photos));
    first += std::max<std::size_t>(photos, 1);
  }
}

}  // namespace mien::engine
