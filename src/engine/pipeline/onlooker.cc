#include "engine/pipeline/onlooker.h"

#include "base/error.h"
#include "base/passwords.h"
#include "engine/pictures/picture_reader.h"
#include "engine/runtime/detectors.h"

namespace mien::engine {
namespace {

/// The same senses, for a follower whose frames are in the host's memory.
track::Senses from_host(track::Senses senses, compute::Workspace& workspace) {
  const auto uploaded = std::make_shared<compute::DeviceImage>();
  senses.detect = [&workspace, uploaded, detect = senses.detect](const compute::DeviceImage& frame) {
    const std::span bytes(frame.pixels.as<std::byte>(), compute::bytes_of(frame.size));
    *uploaded = {workspace.pictures.mirror(*workspace.queue, bytes), frame.size};
    return detect(*uploaded);
  };
  for (auto* sense : {&senses.embed, &senses.classify}) {
    if (!*sense) continue;
    *sense = [=, look = *sense](std::span<const embed::FaceInPicture> faces) {
      if (faces.empty()) return;
      std::vector moved(faces.begin(), faces.end());
      for (embed::FaceInPicture& face : moved) face.picture = *uploaded;
      look(moved);
    };
  }
  return senses;
}

/// The same senses, for frames whose pixels are `aspect` times as wide as high. The networks see them
/// stretched to square pixels, and the follower gets faces in the frame's own.
track::Senses with_square_pixels(track::Senses senses, compute::Workspace& workspace, float aspect) {
  const float across = std::min(1 / aspect, 1.F);
  const float down = std::min(aspect, 1.F);
  const Transform frame_from_square = {across, 0, (across - 1) / 2, 0, down, (down - 1) / 2};
  const auto room = std::make_shared<compute::Scratch>();
  const auto square = std::make_shared<compute::DeviceImage>();
  senses.detect = [=, &workspace, detect = senses.detect](const compute::DeviceImage& frame) {
    const Size size = {static_cast<int>(static_cast<float>(frame.size.width) / across),
                       static_cast<int>(static_cast<float>(frame.size.height) / down)};
    check_image_size(size.width, size.height);
    *square = {room->reserve(*workspace.queue, compute::bytes_of(size)), size};
    const compute::WarpJob stretch = {frame, frame_from_square};
    workspace.queue->warp({&stretch, 1}, size, square->pixels);
    std::vector<Face> faces = detect(*square);
    for (Face& face : faces) move_face(face, frame_from_square);
    return faces;
  };
  for (auto* sense : {&senses.embed, &senses.classify}) {
    if (!*sense) continue;
    *sense = [=, look = *sense](std::span<const embed::FaceInPicture> faces) {
      std::vector moved(faces.begin(), faces.end());
      for (embed::FaceInPicture& item : moved) {
        item.picture = *square;
        move_face(*item.face, frame_from_square.inverse());
      }
      look(moved);
      for (const embed::FaceInPicture& item : moved) move_face(*item.face, frame_from_square);
    };
  }
  return senses;
}

/// In all a video's frames; for one of unknown length, in a minute's.
double guess_pixels(const video::StreamInfo& info) {
  const double frames = info.frames > 0 ? static_cast<double>(info.frames) : 60 * info.rate.value();
  return frames * static_cast<double>(info.format.plane_start(1));
}

}  // namespace

Onlooker::Onlooker(const std::filesystem::path& gallery, EngineOptions options, float faintest)
    : path_(gallery),
      needs_embedder_(!gallery.empty() || !options.embedder.empty() || !options.embedder_input.empty()) {
  if (options.min_score > 0 && options.min_score <= 1) options.min_score *= faintest;
  if (gallery.empty()) {
    pipeline_.emplace(std::move(options));
  } else {
    identifier_ = gallery_.emplace(gallery, store::EnrollmentStore::Mode::kMustExist, options).identifier();
  }
}

std::set<std::int64_t> Onlooker::people_named(std::span<const std::string> names,
                                              store::Spellings spellings) const {
  std::set<std::int64_t> people;
  for (const std::string& given : names) {
    if (!identifier_) fail("a gallery is needed to know who {} is", given);
    const std::string name = store::checked_name(given);
    const std::span<const store::NamedPerson> all = identifier_->contents().people;
    const std::vector<store::Id> found = store::people_spelt(all, name, spellings);
    if (found.empty())
      fail("{} has nobody named {}{}", path_.string(), name, store::suggestion_for(all, name));
    people.insert(found.begin(), found.end());
  }
  return people;
}

const embed::Embedder* Onlooker::embedder_on(const Backend& backend) {
  try {
    return &pipeline().embedder_on(backend);
  } catch (const Error& error) {
    if (needs_embedder_) throw;
    pipeline().notice(
        fmt::format("people who return will get new tracks, since there is no embedder: {}", error.what()));
    return nullptr;
  }
}

std::unique_ptr<track::MultiFaceTracker> Onlooker::follow(const TrackerOptions& options,
                                                          const track::TrackThresholds& thresholds,
                                                          const video::StreamInfo& info) {
  Pipeline& own = pipeline();
  const double pixels = guess_pixels(info) / options.detect_interval;
  Backend& backend = own.runtime().backend_for(pixels * Pipeline::kCoreSecondsForAPixel);
  workspace_ = backend.borrow(own.runtime().threads());
  compute::Workspace& workspace = *workspace_;
  EngineOptions detecting = own.options();
  detecting.detector = own.detector();
  const std::shared_ptr detector = make_detector(detecting, backend.device(), thresholds.skip_refinement);
  track::Senses senses = {[&, detector](const compute::DeviceImage& picture) {
    return std::move(detector->detect(workspace, {&picture, 1})[0]);
  }};
  if (const embed::Embedder* embedder = embedder_on(backend)) {
    senses.embed = [&, detector, embedder](std::span<const embed::FaceInPicture> faces) {
      std::vector<detect::FoundFace> found;
      for (const embed::FaceInPicture& item : faces) found.push_back({item.picture, item.face});
      detector->refine(workspace, found);
      embedder->embed(workspace, faces);
    };
    senses.matching = own.embedder().matching();
  }
  if (const std::span classifiers = own.classifiers_on(backend); !classifiers.empty()) {
    senses.classify = [&, classifiers, embed = senses.embed](std::span<const embed::FaceInPicture> faces) {
      if (own.embeds(Goal::kDetect)) embed(faces);
      for (const classify::Classifier& classifier : classifiers) classifier.classify(workspace, faces);
    };
  }
  if (identifier_) {
    const IdentifyOptions naming = {options.threshold, 3};
    check_options(naming);
    senses.name = [&, naming, identifier = identifier_](std::span<Face> faces) {
      identifier->name(backend, workspace, {&faces, 1}, naming);
    };
  }
  constexpr float kMostStretch = 4;
  if (const auto aspect = static_cast<float>(info.aspect.value()); std::abs(aspect - 1) > 0.02F)
    senses =
        with_square_pixels(std::move(senses), workspace, std::clamp(aspect, 1 / kMostStretch, kMostStretch));
  const std::string cause = backend.device().why_no_particles();
  if (cause.empty())
    return std::make_unique<track::MultiFaceTracker>(options, thresholds, std::move(senses), workspace);
  own.notice("particles are tracked on the CPU: " + cause);
  host_workspace_ = own.runtime().cpu().borrow(own.runtime().threads());
  return std::make_unique<track::MultiFaceTracker>(options, thresholds,
                                                   from_host(std::move(senses), workspace), *host_workspace_);
}

std::unique_ptr<video::Source> open_video(const Video& video, bool for_display) {
  return with_context(hide_password(video.name), [&] {
    if (video.frames.empty()) return video::open_source(video.name);
    return video::open_pictures(video.frames.size(), [&video, for_display](std::size_t index) {
      return with_context(video.frames[index].name(),
                          [&] { return PictureReader::decode(video.frames[index], {for_display}); });
    });
  });
}

std::vector<std::filesystem::path> files_of(const Video& video, const std::filesystem::path& gallery) {
  std::vector<std::filesystem::path> files = mien::files_of(video.frames);
  files.insert(files.end(), {video.name == "-" ? "/dev/stdin" : video.name, gallery});
  return files;
}

}  // namespace mien::engine
