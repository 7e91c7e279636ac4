#include "api/redact/review_media.h"

#include "api/redact/painting.h"
#include "base/error.h"
#include "engine/pictures/picture_reader.h"
#include "track/box_follower.h"
#include "video/frame_cache.h"

namespace mien::engine {
namespace {

class VideoMedia final : public ReviewMedia {
 public:
  VideoMedia(const VideoInput& input, const video::Source& source, std::vector<double> times)
      : name_(input.name()),
        info_(source.info()),
        times_(std::move(times)),
        seeker_([&input](std::int64_t frame) { return input.open(frame); },
                source.is_compressed() ? input.file() : "", times_) {}

  double pixel_aspect() const override { return info_.aspect.value(); }

  Image show(std::int64_t frame, std::span<const redact::Area> areas,
             const RedactionPlan::Look& look) override {
    Frame copy = *with_context(name_, [&] { return cache_.get(frame); });
    paint_areas(copy, areas, look);
    return make_image(copy);
  }

  Image glance(std::int64_t frame) override {
    Frame read;
    with_context(name_, [&] { video::Seeker::Cursor(seeker_, frame).read(read); });
    return make_image(read);
  }

  std::vector<RedactionPlan::Place> follow(std::int64_t frame, const Box& box, int direction) override {
    constexpr double kLongestSeconds = 20;
    const int factor = track::shrinking_to_follow(box);
    std::optional<video::Seeker::Cursor> ahead;
    std::vector<track::GreyPicture> behind;  // The next one is last.
    std::int64_t at = frame - direction;
    const auto next = [&]() -> std::optional<track::GreyPicture> {
      at += direction;
      if (at < 0 || at >= seeker_.frames() || std::abs(times_[at] - times_[frame]) > kLongestSeconds)
        return std::nullopt;
      if (direction > 0) return read_grey(ahead ? *ahead : ahead.emplace(seeker_, at), factor);
      if (behind.empty()) behind = read_greys_up_to(at, factor);
      track::GreyPicture picture = std::move(behind.back());
      behind.pop_back();
      return picture;
    };
    std::vector<RedactionPlan::Place> places;
    for (const Box& followed :
         with_context(name_, [&] { return track::follow_box(next().value(), box, next); }))
      places.push_back({frame + direction * (std::ssize(places) + 1), redact::checked_box(followed)});
    return places;
  }

 private:
  track::GreyPicture read_grey(video::Seeker::Cursor& cursor, int factor) const {
    Frame frame;
    Frame spare;
    cursor.read(frame);
    return track::shrink_plane(to_8bit(frame, spare).bytes.data(), info_.format.size, factor);
  }

  std::vector<track::GreyPicture> read_greys_up_to(std::int64_t last, int factor) const {
    constexpr std::int64_t kBytes = 128 << 20;
    const std::int64_t count = std::clamp<std::int64_t>(
        kBytes * factor * factor / static_cast<std::int64_t>(info_.format.plane_start(1)), 1, 150);
    std::vector<track::GreyPicture> pictures;
    for (video::Seeker::Cursor cursor(seeker_, std::max<std::int64_t>(last - count + 1, 0));
         cursor.next() <= last;)
      pictures.push_back(read_grey(cursor, factor));
    return pictures;
  }

  std::string name_;
  video::StreamInfo info_;
  std::vector<double> times_;
  video::Seeker seeker_;
  video::FrameCache cache_{seeker_, info_.format.bytes()};
};

class PhotoMedia final : public ReviewMedia {
 public:
  explicit PhotoMedia(std::span<const Picture> pictures) : pictures_(pictures) {}

  Image show(std::int64_t frame, std::span<const redact::Area> areas,
             const RedactionPlan::Look& look) override {
    Image image = glance(frame);
    paint_areas(image, areas, look);
    return image;
  }

  Image glance(std::int64_t frame) override {
    const Picture& picture = pictures_[frame];
    return with_context(picture.name(),
                        [&] { return PictureReader::decode(picture, {/*for_display=*/true}); });
  }

  std::vector<RedactionPlan::Place> follow(std::int64_t /*frame*/, const Box& /*box*/,
                                           int /*direction*/) override {
    return {};
  }

 private:
  std::span<const Picture> pictures_;
};

}  // namespace

std::unique_ptr<ReviewMedia> open_review_media(const VideoInput& input, std::vector<double> times) {
  const std::unique_ptr<video::Source> source = input.open();
  return with_context(input.name(),
                      [&] { return std::make_unique<VideoMedia>(input, *source, std::move(times)); });
}

std::unique_ptr<ReviewMedia> open_review_media(std::span<const Picture> pictures) {
  return std::make_unique<PhotoMedia>(pictures);
}

}  // namespace mien::engine
