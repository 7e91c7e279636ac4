#include "api/collection/extract_video.h"

#include <algorithm>

#include "api/collection/dates.h"
#include "base/date.h"
#include "base/error.h"
#include "base/stop.h"
#include "media/image/content_digest.h"
#include "media/image/encode.h"
#include "mien/stop.h"

namespace mien::collection {
namespace {

constexpr int kMostVideosAtOnce = 8;  // Twice as many gain a tenth, on an H200 or on 16 cores.
/// Results wait for their turn, so short videos can go on while a long one is searched.
constexpr int kMostVideosAhead = 64;

std::string date_of_video(const video::Probe& probed, const DiskFile& file) {
  const std::string stated = leading_date(probed.recorded);
  if (stated < "1971")
    return date_of({}, file.path, file.stamp);  // A camera without a clock writes 1904 or 1970.
  return probed.recorded.ends_with('Z') ? local_from_utc(first_second_of(stated)) : first_second_of(stated);
}

/// `notice` is set as in engine::SearchedVideo.
PhotoExtraction extract_video(const engine::VideoResources& resources, const DiskFile& file,
                              std::string& notice) {
  PhotoExtraction extraction;
  extraction.digest = extraction.content = media::sampled_digest(file.path);
  const video::Probe probed = video::probe(file.path);
  extraction.taken = date_of_video(probed, file);
  engine::SearchedVideo searched =
      find_appearances(resources, file.path, probed, [&](track::CroppedFace seen) {
        extraction.faces_found.push_back({.face = std::move(seen.face),
                                          .crop = media::encode_compact_jpeg(seen.crop, kCropQuality),
                                          .frame = std::move(seen.frame)});
      });
  extraction.size = searched.size;
  notice = std::move(searched.notice);
  std::ranges::stable_sort(extraction.faces_found, {}, [](const store::DetectedFace& found) {
    return found.face.scene.value_or(Scene()).start;
  });
  return extraction;
}

}  // namespace

VideoExtractor::VideoExtractor(engine::ModelSet& models, std::span<const DiskFile* const> files)
    : models_(models) {
  double bytes = 0;
  for (const DiskFile* file : files) {
    if (!file->is_video) continue;
    videos_.push_back(file);
    bytes += static_cast<double>(file->stamp.size);
  }
  if (videos_.empty()) return;
  // One device for all, or a video's result would depend on whether another had started the GPU yet.
  pool_ = &engine::prepare_for_videos(models, bytes);
  start(static_cast<int>(
      std::min<std::size_t>(videos_.size(), std::min(models.runtime().threads(), kMostVideosAtOnce))));
}

PhotoExtraction VideoExtractor::next() {
  for (;;) {
    try {
      const std::stop_callback relay(thread_stop_token(), [this] { stopping_.request_stop(); });
      Slot& slot = *ring_->take();
      ++taken_;
      if (!slot.notice.empty()) models_.notice(fmt::format("{}: {}", slot.file->path, slot.notice));
      fill_ring();
      return std::move(slot.extraction);
    } catch (const compute::OutOfMemory&) {
      stop();
      start(at_once_ / 2);
    }
  }
}

void VideoExtractor::start(int at_once) {
  at_once_ = at_once;
  submitted_ = taken_;
  stopping_ = {};
  // One more slot is the caller's.
  ring_.emplace(video::RingShape{kMostVideosAhead + 1, at_once},
                [this](int /*worker*/, std::span<Slot* const> batch) { extract(*batch[0]); });
  fill_ring();
}

void VideoExtractor::stop() {
  if (ring_) ring_->cancel();
  stopping_.request_stop();
  ring_.reset();
}

void VideoExtractor::fill_ring() {
  while (submitted_ < std::min(videos_.size(), taken_ + kMostVideosAhead)) {
    *ring_->next_free() = {videos_[submitted_++]};
    ring_->submit();
  }
}

void VideoExtractor::extract(Slot& slot) const {
  const StopScope scope(stopping_.get_token());
  // Twice its share, for when the others have ended.
  const int threads = std::min(models_.runtime().threads(), 2 * models_.runtime().threads() / at_once_);
  try {
    throw_if_stopped();
    slot.extraction = extract_video({models_, *pool_, threads}, *slot.file, slot.notice);
  } catch (const Error& error) {
    throw_if_stopped();
    if (at_once_ > 1 && dynamic_cast<const compute::OutOfMemory*>(&error) != nullptr) throw;
    slot.extraction = {error.what(), /*damaged=*/error.kind() == Error::Kind::kBadInput &&
                                         dynamic_cast<const MissingLibrary*>(&error) == nullptr};
  }
}

}  // namespace mien::collection
