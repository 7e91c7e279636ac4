// Two frames a second are decoded. Both are searched while there are faces, and only one while there are
// none. The search sees a frame shrunk, and the embedder sees its faces at full size.

#include "engine/pipeline/video_faces.h"

#include <algorithm>

#include "analysis/scaling.h"
#include "base/error.h"
#include "base/sha256.h"
#include "base/stop.h"
#include "engine/pipeline/frame_reader.h"
#include "video/ffmpeg_source.h"

namespace mien::engine {
namespace {

constexpr int kSamplesInASecond = 2;
constexpr float kSearchedSide = 960;
/// Smaller faces all look alike to an embedder, so nobody can be followed through a crowd of them.
constexpr float kSmallestFace = 16;

/// Of some of its luma samples, which an edit of metadata or another container leaves alone.
std::string digest_of(const Frame& frame) {
  constexpr std::size_t kStep = 61;
  std::vector<std::uint8_t> samples;
  for (std::size_t i = 0; i < frame.format.plane_start(1); i += kStep) samples.push_back(frame.bytes[i]);
  return sha256(samples);
}

analysis::FaceAnalyzer analyzer_for_videos(ModelSet& models, const WorkspacePool& pool) {
  return models.analyzer_on(pool.device(), /*embeds=*/true, /*skip_refinement=*/true);
}

/// Searches the frames of one video, on one device.
class FrameSearcher {
 public:
  FrameSearcher(const VideoResources& resources, const video::StreamInfo& info)
      : workspace_(resources.pool.make_workspace(resources.threads)),
        converter_(resources.pool.device().why_no_particles().empty()
                       ? workspace_
                       : resources.models.runtime().cpu().make_workspace(resources.threads)),
        analyzer_(analyzer_for_videos(resources.models, resources.pool)),
        stretch_(analysis::Scaling::to_square_pixels(static_cast<float>(info.aspect.value()))),
        has_min_face_(resources.models.options().min_face > 0) {}

  /// A face that the tracker expects gets no embedding.
  std::vector<track::CroppedFace> search(track::PreparedFrame& prepared,
                                         const track::AppearanceTracker& tracker) {
    compute::Queue& queue = *workspace_->queue;
    const compute::DeviceImage square = stretch_.apply(queue, rgb_of(prepared), square_);
    const auto side = static_cast<float>(std::max(square.size.width, square.size.height));
    // The smallest face is stated in the frame's pixels, so with one it is not shrunk.
    const float step = has_min_face_ ? 1 : std::max(side / kSearchedSide, 1.F);
    const analysis::Scaling shrink(step, step);
    const compute::DeviceImage small = shrink.apply(queue, square, small_);
    std::vector<Face> found = std::move(analyzer_.detector->detect(*workspace_, {&small, 1})[0]);
    if (!has_min_face_)
      std::erase_if(found, [&](const Face& face) { return face.box.width * step < kSmallestFace; });

    std::vector<track::CroppedFace> faces(found.size());
    std::vector<detect::FoundFace> to_refine;
    analysis::FaceBatch batch;
    for (std::size_t i = 0; i < found.size(); ++i) {
      Face& face = faces[i].face = std::move(found[i]);
      shrink.move_to_source(face);
      Face in_frame = face;
      stretch_.move_to_source(in_frame);
      if (tracker.is_expected(in_frame.box)) continue;
      to_refine.push_back({square, &face});
      batch.add(square, {&face, 1}, {&faces[i].crop, 1});
    }
    if (!to_refine.empty()) {
      analyzer_.detector->refine(*workspace_, to_refine);
      analyzer_.describe(*workspace_, batch);
    }
    const std::string digest = to_refine.empty() ? "" : digest_of(prepared.frame);
    for (track::CroppedFace& seen : faces) {
      stretch_.move_to_source(seen.face);
      seen.frame = digest;
    }
    return faces;
  }

 private:
  compute::DeviceImage rgb_of(track::PreparedFrame& prepared) {
    compute::Queue& converting = *converter_->queue;
    if (!prepared.is_loaded) prepared.loaded.load(converting, prepared.frame);
    const Size size = prepared.frame.format.size;
    const compute::Address pixels = rgb_.reserve(converting, compute::bytes_of(size));
    converting.video().to_rgb(prepared.loaded.planes, pixels);
    if (converter_ == workspace_) return {pixels, size};
    return {
        workspace_->pictures.mirror(*workspace_->queue, {pixels.as<std::byte>(), compute::bytes_of(size)}),
        size};
  }

  std::shared_ptr<compute::Workspace> workspace_;
  std::shared_ptr<compute::Workspace> converter_;  // Another one if the device converts no frames.
  analysis::FaceAnalyzer analyzer_;
  analysis::Scaling stretch_;
  bool has_min_face_;
  compute::Scratch rgb_;
  compute::Scratch square_;
  compute::Scratch small_;
};

double seconds_of(const Face& face) { return face.scene ? face.scene->end - face.scene->start : 0; }

}  // namespace

WorkspacePool& prepare_for_videos(ModelSet& models, double bytes) {
  constexpr double kCoreSecondsForAByte = 200e-9;  // Decoding and searching 1080p at 8 Mbit/s.
  WorkspacePool& pool = models.device_for(bytes * kCoreSecondsForAByte);
  models.matching();
  analyzer_for_videos(models, pool);
  return pool;
}

SearchedVideo find_appearances(const VideoResources& resources, const std::string& file,
                               const video::Probe& probed, const track::AppearanceTracker::Sink& sink) {
  constexpr double kStep = 1. / kSamplesInASecond;
  ModelSet& models = resources.models;
  const std::unique_ptr<video::Source> source =
      video::open_samples(file, probed, kSamplesInASecond, resources.threads);
  FrameReader reader(*source, decoding_queue(resources.pool.device()), /*needs_bytes=*/true);
  FrameSearcher searcher(resources, source->info());
  track::AppearanceTracker tracker(models.matching(), sink);
  track::PreparedFrame prepared;
  const Frame& frame = prepared.frame;
  double last_searched = -1;
  while (reader.read(prepared)) {
    throw_if_stopped();
    if (!tracker.is_following() && frame.time - last_searched < 1.5 * kStep) continue;
    last_searched = frame.time;
    models.runtime().execute([&] { tracker.add_frame(frame.time, searcher.search(prepared, tracker)); });
  }
  tracker.finish(probed.seconds >= frame.time && probed.states_length ? probed.seconds
                                                                      : frame.time + kStep / 2);
  return {source->info().format.size, reader.take_notice()};
}

std::pair<track::CroppedFace, Size> find_main_person(const VideoResources& resources,
                                                     const std::string& file) {
  constexpr double kLeadOverOthers = 2;
  const embed::Matching matching = resources.models.matching();
  std::vector<std::pair<track::CroppedFace, double>> people;  // With their seconds.
  const auto [size, notice] =
      find_appearances(resources, file, video::probe(file), [&](track::CroppedFace seen) {
        if (seen.face.quality < embed::kPoorQuality) return;
        const auto same = std::ranges::find_if(people, [&](const auto& person) {
          const Face& known = person.first.face;
          return matching.similarity(seen.face.embedding, known.embedding) >=
                 matching.threshold_between(embed::likeness_of(seen.face), embed::likeness_of(known),
                                            people.size());
        });
        const double seconds = seconds_of(seen.face);
        if (same == people.end()) return void(people.emplace_back(std::move(seen), seconds));
        same->second += seconds;
        if (seen.face.quality > same->first.face.quality) same->first = std::move(seen);
      });
  if (!notice.empty()) resources.models.notice(fmt::format("{}: {}", file, notice));
  if (people.empty()) fail("no face was found");
  std::ranges::stable_sort(people, std::greater(), [](const auto& person) { return person.second; });
  if (people.size() > 1 && people[0].second < kLeadOverOthers * people[1].second)
    fail(
        "the video shows several people, for {:.0f} s and {:.0f} s. Index it, and name the one that you "
        "mean.",
        people[0].second, people[1].second);
  return {std::move(people[0].first), size};
}

}  // namespace mien::engine
