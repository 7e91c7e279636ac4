#include "api/video/video_recognizer.h"

#include "base/error.h"
#include "base/passwords.h"
#include "engine/pictures/picture_reader.h"
#include "engine/runtime/detectors.h"

namespace mien::engine {

std::unique_ptr<Recognizer> open_recognizer(const std::filesystem::path& gallery, EngineOptions options,
                                            float score_share) {
  if (options.min_score > 0 && options.min_score <= 1)
    options.min_score = min_score_of(options) * score_share;
  options.min_score_is_stated = true;
  std::optional<store::GalleryFile> file;
  if (!gallery.empty()) file.emplace(gallery, store::GalleryFile::Mode::kMustExist);
  auto recognizer = std::make_unique<Recognizer>(std::move(file), options);
  recognizer->models();  // Bad options are refused at once.
  return recognizer;
}

std::unique_ptr<Recognizer> open_recognizer_to_cover(const std::filesystem::path& gallery,
                                                     const EngineOptions& options, float score_share) {
  std::unique_ptr<Recognizer> recognizer = open_recognizer(gallery, options, score_share);
  if (options.detector.empty()) recognizer->models().add_second_detector();
  return recognizer;
}

std::unique_ptr<video::Source> open_video(const Video& video, bool for_display, std::int64_t first_picture) {
  return with_context(hide_password(video.name), [&] {
    if (video.frames.empty()) return video::open_source(video.name);
    return video::open_pictures(
        video.frames.size(),
        [&video, for_display](std::size_t index) {
          return with_context(video.frames[index].name(),
                              [&] { return PictureReader::decode(video.frames[index], {for_display}); });
        },
        first_picture);
  });
}

std::vector<std::filesystem::path> files_of(const Video& video, const std::filesystem::path& gallery) {
  std::vector<std::filesystem::path> files = mien::files_of(video.frames);
  files.insert(files.end(), {video.name == "-" ? "/dev/stdin" : video.name, gallery});
  return files;
}

}  // namespace mien::engine
