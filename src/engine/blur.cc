#include "mien/blur.h"

#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/partial_file.h"
#include "base/text.h"
#include "engine/onlooker.h"
#include "engine/picture_writer.h"
#include "media/cover.h"
#include "track/cover_plan.h"
#include "video/read_ahead.h"
#include "video/sink.h"

namespace mien {
namespace {

using track::Verdict;

// As shares of the minimum score: the faintest face that is covered, and that keeps a track going.
constexpr float kCoveredShare = 0.75F;
constexpr float kFollowedShare = 0.5F;

/// Decides who is covered.
class Policy {
 public:
  Policy(const BlurOptions& blur, engine::Onlooker& onlooker)
      : only_(onlooker.people_named(blur.only)), except_(onlooker.people_named(blur.except)) {
    if (!only_.empty() && !except_.empty())
      fail("name either the only people to cover or the exceptions, not both");
    if (needs_names()) likely_ = onlooker.pipeline().embedder().matching().pair_threshold;
  }

  bool needs_names() const { return !only_.empty() || !except_.empty(); }

  Verdict verdict_on(const std::optional<Match>& identity, std::span<const Match> nearest,
                     float quality) const {
    constexpr float kTellingQuality = 0.6F;
    const std::set<std::int64_t>& listed = only_.empty() ? except_ : only_;
    if (identity && listed.contains(identity->person))
      return only_.empty() ? Verdict::kClear : Verdict::kCover;
    const bool may_be_listed = std::ranges::any_of(nearest, [&](const Match& match) {
      return listed.contains(match.person) && match.similarity >= likely_;
    });
    if (may_be_listed) return Verdict::kCoverInDoubt;
    if (only_.empty()) return Verdict::kCover;
    return identity || (!nearest.empty() && quality >= kTellingQuality) ? Verdict::kClear
                                                                        : Verdict::kCoverInDoubt;
  }

 private:
  std::set<std::int64_t> only_;
  std::set<std::int64_t> except_;
  float likely_ = 1;
};

/// Joins the doubts of neighbouring frames.
class DoubtList {
 public:
  void add(const track::Cover& cover, const Frame& frame) {
    constexpr double kLongestGap = 0.5;
    const auto [latest, is_new] = latest_.try_emplace({cover.track, *cover.doubt});
    if (is_new || frame.time - doubts_[latest->second].moment.end > kLongestGap) {
      latest->second = doubts_.size();
      doubts_.push_back({*cover.doubt, cover.track, {.first_frame = frame.index, .start = frame.time}});
    }
    doubts_[latest->second].moment.last_frame = frame.index;
    doubts_[latest->second].moment.end = frame.time;
  }

  std::vector<Doubt> finish() { return std::move(doubts_); }

 private:
  std::vector<Doubt> doubts_;
  std::map<std::pair<int, Doubt::Kind>, std::size_t> latest_;
};

/// A copy of a video that can be read only once, beside the output.
std::unique_ptr<PartialFile> keep_if_piped(const Video& video, const std::filesystem::path& output) {
  std::error_code ignored;
  if (!video.frames.empty() || !(video.name == "-" || std::filesystem::is_fifo(video.name, ignored)))
    return nullptr;
  auto copy = std::make_unique<PartialFile>(output.string() + ".input");
  const Descriptor input = about(video.name, [&] {
    return Descriptor(video.name == "-" ? dup(STDIN_FILENO) : open(video.name.c_str(), O_RDONLY | O_CLOEXEC));
  });
  std::vector<std::uint8_t> block(1 << 20);
  for (std::size_t count = 1; count > 0; copy->write(std::span(block).first(count)))
    count = about(video.name, [&] { return input.read_some(block); });
  return copy;
}

Descriptor nameless_file_beside(const std::filesystem::path& output) {
  const PartialFile file(output);
  return Descriptor(open(file.temporary().c_str(), O_RDWR | O_CLOEXEC));
}

/// The two passes over a video: the first finds the faces, and the second covers them.
class VideoBlur {
 public:
  VideoBlur(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
            const EngineOptions& options)
      : video_(video),
        blur_(blur),
        min_score_(options.min_score),
        onlooker_(blur.gallery, options, kFollowedShare),
        policy_(blur, onlooker_),
        log_(nameless_file_beside(output)),
        copy_(keep_if_piped(video, output)) {}

  std::unique_ptr<video::Source> open() const {
    if (!copy_) return engine::open_video(video_);
    return about(video_.name, [&] { return video::open_source(copy_->temporary()); });
  }

  void find_faces(video::Source& source) {
    const float starting = kCoveredShare * min_score_;
    const std::unique_ptr<track::Follower> follower =
        onlooker_.follow({.detect_interval = 1}, {starting, starting, policy_.needs_names() ? 0. : 2.},
                         engine::guess_pixels(source.info()));
    Frame spare;
    for_each_frame(source, [&](const Frame& frame) {
      track::Follower::Step step;
      onlooker_.pipeline().runtime().execute([&] { step = follower->step(narrowed(frame, spare)); });
      track::SeenFrame seen = {step.cut};
      for (const auto& [track, score, contested] : step.sightings) {
        seen.faces.push_back({track->id, track->estimate.box, score, contested ? 1 : 0});
        verdicts_[track->id] =
            policy_.verdict_on(track->identity, track->nearest, track->likeness.summary().quality);
      }
      log_.append(seen);
      ++frames_;
      if (blur_.progress) blur_.progress(frames_, 2 * source.info().frames);
    });
    if (frames_ == 0) fail("{}: it holds no frames", video_.name);
    if (!source.complaint().empty())
      onlooker_.pipeline().notice(fmt::format("{}: ffmpeg says: {}", video_.name, source.complaint()));
  }

  BlurSummary cover_faces(video::Source& source, video::Sink& sink) {
    constexpr double kReachSeconds = 0.4;
    const int reach = static_cast<int>(std::clamp(kReachSeconds * source.info().rate.value(), 6., 48.));
    track::CoverPlan plan(log_, reach, min_score_, [&](int track) { return verdicts_.at(track); });
    DoubtList doubts;
    std::set<int> covered;
    for_each_frame(source, [&](Frame& frame) {
      const std::optional<std::vector<track::Cover>> covers = plan.next();
      if (!covers) fail("{}: it changed while it was read", video_.name);
      for (const track::Cover& cover : *covers) {
        media::cover(frame, cover.box, blur_.style);
        covered.insert(cover.track);
        if (cover.doubt) doubts.add(cover, frame);
      }
      sink.write(frame);
      if (blur_.progress) blur_.progress(frames_ + frame.index + 1, 2 * frames_);
    });
    if (plan.next()) fail("{}: it changed while it was read", video_.name);
    sink.finish();
    return {frames_, static_cast<int>(covered.size()), doubts.finish()};
  }

 private:
  void for_each_frame(video::Source& source, const std::function<void(Frame&)>& use) const {
    video::ReadAhead frames(source, video::Dropping::kNever);
    for (Frame frame; about(video_.name, [&] { return frames.read(frame); });) use(frame);
  }

  const Video& video_;
  const BlurOptions& blur_;
  float min_score_;
  engine::Onlooker onlooker_;
  Policy policy_;
  track::SeenLog log_;
  std::unique_ptr<PartialFile> copy_;
  std::map<int, Verdict> verdicts_;  // Each track's last, which had the most faces to go by.
  std::int64_t frames_ = 0;
};

}  // namespace

BlurSummary blur_video(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
                       const EngineOptions& options) {
  if (video.frames.empty() && video::is_live(video.name))
    fail(
        "{}: a camera or stream cannot be blurred, since a face is also covered before it is found. Record "
        "it first",
        video.name);
  engine::check_not_an_input(output, video, blur.gallery);
  VideoBlur passes(video, output, blur, options);
  std::unique_ptr<video::Source> source = passes.open();
  const std::unique_ptr<video::Sink> sink = video::open_sink(output, source->info());
  passes.find_faces(*source);
  source = passes.open();
  return passes.cover_faces(*source, *sink);
}

void blur_pictures(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
                   const PhotoSink& sink, const BlurOptions& blur, const EngineOptions& options) {
  if (outputs.size() != pictures.size())
    fail("there are {} pictures and {} outputs", pictures.size(), outputs.size());
  check_outputs(pictures, outputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    engine::check_not_an_input(outputs[i], {pictures[i].name()}, blur.gallery);
    const std::string extension = lower_case(outputs[i].extension());
    if (extension != ".jpg" && extension != ".jpeg" && extension != ".png")
      fail("{}: a photo can be written as .jpg or .png", outputs[i].string());
  }
  engine::Onlooker onlooker(blur.gallery, options, kCoveredShare);
  const Policy policy(blur, onlooker);
  const PhotoSink hear = sink ? sink : [](const Photo&) {};
  engine::Job job =
      engine::photo_job(pictures, policy.needs_names() ? engine::Goal::kEmbed : engine::Goal::kDetect, hear);
  job.extend = [&](engine::Backend& backend, compute::Workspace& workspace, std::span<engine::Item> items) {
    if (policy.needs_names()) onlooker.namer()->name(backend, workspace, engine::faces_of(items), {.top = 3});
    for (engine::Item& item : items) {
      if (!item.photo.error.empty()) continue;
      std::erase_if(item.photo.faces, [&](const Face& face) {
        return policy.verdict_on(face.identity, face.matches, face.quality) == Verdict::kClear;
      });
      for (const Face& face : item.photo.faces)
        media::cover(item.image, track::with_margin(face.box), blur.style);
      try {
        write_picture(outputs[item.photo.index], item.image);
      } catch (const Error& error) {
        item.photo.error = error.what();
      }
    }
  };
  onlooker.pipeline().run(job);
}

}  // namespace mien
