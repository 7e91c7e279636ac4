#include "api/video/video_recognizer.h"

#include "base/error.h"
#include "base/passwords.h"
#include "engine/pictures/picture_reader.h"

namespace mien::engine {
namespace {

/// In all a video's frames; for one of unknown length, in a minute's.
double guess_pixels(const video::StreamInfo& info) {
  const double frames = info.frames > 0 ? static_cast<double>(info.frames) : 60 * info.rate.value();
  return frames * static_cast<double>(info.format.plane_start(1));
}

/// Tracking works without an embedder, unless the user has named one or a gallery.
bool can_embed(Recognizer& recognizer, const compute::Device& device) {
  try {
    return recognizer.models().embedding_stage(device) != nullptr;
  } catch (const Error& error) {
    const EngineOptions& given = recognizer.options();
    if (recognizer.has_gallery() || !given.embedder.empty() || !given.embedder_input.empty()) throw;
    recognizer.notice(
        fmt::format("people who return will get new tracks, since there is no embedder: {}", error.what()));
    return false;
  }
}

}  // namespace

std::unique_ptr<Recognizer> open_recognizer(const std::filesystem::path& gallery, EngineOptions options,
                                            float faintest) {
  if (options.min_score > 0 && options.min_score <= 1) options.min_score *= faintest;
  std::optional<store::GalleryFile> file;
  if (!gallery.empty()) file.emplace(gallery, store::GalleryFile::Mode::kMustExist);
  auto recognizer = std::make_unique<Recognizer>(std::move(file), options);
  recognizer->models();  // Bad options are refused at once.
  return recognizer;
}

std::unique_ptr<track::MultiFaceTracker> make_tracker(Recognizer& recognizer,
                                                      analysis::Identifier* identifier,
                                                      const TrackerOptions& options,
                                                      const track::TrackThresholds& thresholds,
                                                      const video::StreamInfo& info) {
  ModelSet& models = recognizer.models();
  Runtime& runtime = models.runtime();
  WorkspacePool& pool =
      models.device_for(guess_pixels(info) / options.detect_interval * kCoreSecondsToDetectInAPixel);
  const compute::Device& device = pool.device();
  models.analyzer_on(device, /*embeds=*/false,
                     thresholds.skip_refinement);  // A missing detector is the first error.
  const bool embeds = can_embed(recognizer, device);
  analysis::FaceAnalyzer analyzer = models.analyzer_on(device, embeds, thresholds.skip_refinement);
  if (identifier != nullptr) analyzer.identify = identifier->stage(device, {options.threshold, 3});

  const std::string why_on_cpu = device.why_no_particles();
  if (!why_on_cpu.empty()) models.notice("particles are tracked on the CPU: " + why_on_cpu);
  const std::shared_ptr<compute::Workspace> workspace = pool.make_workspace(runtime.threads());
  analysis::FrameAnalyzer frames(std::move(analyzer), workspace,
                                 {.matching = embeds ? recognizer.matching() : embed::Matching(),
                                  .labels_need_embeddings = models.labels_need_embeddings(),
                                  .uploads = !why_on_cpu.empty(),
                                  .pixel_aspect = static_cast<float>(info.aspect.value())});
  return std::make_unique<track::MultiFaceTracker>(
      options, thresholds, std::move(frames),
      why_on_cpu.empty() ? workspace : runtime.cpu().make_workspace(runtime.threads()));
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
