#include "api/redact/blur_steps.h"
#include "api/redact/output_check.h"
#include "api/redact/painting.h"
#include "api/redact/plan_store.h"
#include "api/redact/redaction_policy.h"
#include "base/error.h"
#include "base/sha256.h"
#include "base/text.h"
#include "engine/pictures/picture_reader.h"
#include "engine/pictures/picture_writer.h"
#include "engine/runtime/detectors.h"
#include "engine/runtime/model_files.h"
#include "media/image/encode.h"

namespace mien {
namespace engine {
namespace {

/// Gets a picture's index and its covered copy, on any thread.
using SaveCopy = std::function<void(std::size_t, const Image&)>;

/// Nothing tells that a scan or a photo without EXIF is upright.
EngineOptions in_any_rotation(EngineOptions options) {
  options.any_rotation = true;
  return options;
}

/// Those of the covered faces, and then those of the clear ones.
std::vector<redact::Area> areas_of(const Photo& photo) {
  std::vector<redact::Area> areas;
  for (const std::vector<Face>* faces : {&photo.faces, &photo.left_clear}) {
    for (const Face& face : *faces)
      areas.push_back(
          {0, redact::in_whole_pixels(redact::with_margin(face.box)), faces == &photo.left_clear});
  }
  return areas;
}

RedactionPlan::Source describe_photo(const Picture& picture, const Item& item) {
  return {std::filesystem::path(picture.name()).filename(),
          item.file.empty() ? digest_of(picture) : sha256(item.file), item.photo.width, item.photo.height};
}

void add_to_plan(const Photo& photo, float sure_score, RedactionPlan& plan) {
  const auto frame = static_cast<std::int64_t>(photo.index);
  const std::vector<redact::Area> areas = areas_of(photo);
  for (std::size_t i = 0; i < areas.size(); ++i) {
    const int id = static_cast<int>(plan.tracks.size()) + 1;
    plan.tracks.push_back(
        {.id = id, .best_frame = frame, .places = {{frame, areas[i].box, areas[i].is_clear}}});
    if (const float score = areas[i].is_clear ? 1 : photo.faces[i].score; score < sure_score)
      plan.doubts.push_back(
          {Doubt::Kind::kFaint, id, {frame, frame}, 1 - std::max(score, 0.F), frame, areas[i].box});
  }
}

/// Finds and judges the faces. It covers them too if there is a `save`, and fills `plan` unless that is null.
void cover_pictures(std::span<const Picture> pictures, const SaveCopy& save, const PhotoSink& sink,
                    const BlurOptions& blur, const EngineOptions& options, RedactionPlan* plan = nullptr) {
  const RedactionPlan::Look look = redact::look_with({}, blur);
  const std::unique_ptr<Recognizer> recognizer =
      open_recognizer_to_cover(blur.gallery, in_any_rotation(options), kCoveredShare);
  const RedactionPolicy policy(blur, *recognizer, min_score_of(options));
  if (plan != nullptr) {
    plan->look = look;
    for (const Picture& picture : pictures)
      plan->sources.push_back({std::filesystem::path(picture.name()).filename()});
  }
  const auto cover_and_write = [&](Item& item) {
    Photo& photo = item.photo;
    if (!photo.error.empty()) return;
    for (Face& face : std::exchange(photo.faces, {})) {
      const bool is_clear =
          policy.judge(face, {photo.width, photo.height}).decision == redact::Decision::kClear;
      (is_clear ? photo.left_clear : photo.faces).push_back(std::move(face));
    }
    try {
      if (plan != nullptr) plan->sources[photo.index] = describe_photo(pictures[photo.index], item);
      if (!save) return;
      paint_areas(item.image, areas_of(photo), look);
      save(photo.index, item.image);
    } catch (const Error& error) {
      photo.error = error.what();
    }
  };
  run_pipeline(recognizer->models(),
               {.embeds = policy.needs_names(),
                .keeps_file = plan != nullptr,
                .reads_images = true,
                .for_display = true,
                .identifier = policy.needs_names() ? policy.identifier() : nullptr,
                .naming = {policy.naming().threshold, 3},
                .host_stage = cover_and_write},
               pictures, [&](Photo photo) {
                 if (plan != nullptr) add_to_plan(photo, min_score_of(options), *plan);
                 if (sink) sink(std::move(photo));
               });
  if (plan != nullptr) std::ranges::stable_sort(plan->doubts, std::greater(), &Doubt::risk);
}

SaveCopy saving_to(std::span<const std::filesystem::path> outputs) {
  return [outputs](std::size_t index, const Image& copy) { write_picture(outputs[index], copy); };
}

void cover_by_plan(const RedactionPlan& plan, std::span<const Picture> pictures, const SaveCopy& save,
                   const PhotoSink& sink, const EngineOptions& options) {
  EngineOptions decoding;
  decoding.detector = kNoDetector;
  decoding.preset = Preset::kFast;
  decoding.session = options.session;
  ModelSet models(decoding);
  const auto cover_and_write = [&](Item& item) {
    Photo& photo = item.photo;
    if (!photo.error.empty()) return;
    const std::vector<redact::Area> areas = redact::areas_in(plan, static_cast<std::int64_t>(photo.index));
    photo.faces = {};
    for (const redact::Area& area : areas)
      (area.is_clear ? photo.left_clear : photo.faces).push_back({area.box});
    try {
      check_source(plan.sources[photo.index], describe_photo(pictures[photo.index], item));
      paint_areas(item.image, areas, plan.look);
      save(photo.index, item.image);
    } catch (const Error& error) {
      item.set_error(error);
    }
  };
  run_pipeline(models,
               {.keeps_file = true, .reads_images = true, .for_display = true, .host_stage = cover_and_write},
               pictures, sink);
}

}  // namespace

void check_picture_blur(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
                        const BlurOptions& blur, const EngineOptions& options) {
  if (outputs.size() != pictures.size())
    fail("there are {} pictures and {} outputs", pictures.size(), outputs.size());
  check_blur(blur, outputs, files_of({"", {pictures.begin(), pictures.end()}}, blur.gallery), options);
  for (const std::filesystem::path& path : outputs) {
    const std::string extension = lower_case(path.extension());
    if (extension != ".jpg" && extension != ".jpeg" && extension != ".png")
      fail("{}: a photo can be written as .jpg or .png", path.string());
  }
}

RedactionPlan plan_pictures(std::span<const Picture> pictures, const BlurOptions& blur,
                            const EngineOptions& options) {
  RedactionPlan plan;
  if (blur.plan.empty()) {
    const auto report = [&](const Photo& photo) {
      if (blur.progress) blur.progress(static_cast<std::int64_t>(photo.index) + 1, std::ssize(pictures));
    };
    cover_pictures(pictures, nullptr, report, blur, options, &plan);
  } else {
    plan = load_plan(blur.plan);
    if (!plan.times.empty())
      fail(kConflict, "{}: this is a plan for a video, not for photos", blur.plan.string());
    if (plan.sources.size() != pictures.size())
      fail(kConflict, "{}: the number of photos is {} in the plan, and {} here. Make a new plan",
           blur.plan.string(), plan.sources.size(), pictures.size());
  }
  amend_plan(plan, blur);
  return plan;
}

std::vector<Doubt> render_pictures(const RedactionPlan& plan, std::span<const Picture> pictures,
                                   std::span<const std::filesystem::path> outputs, const PhotoSink& sink,
                                   const BlurOptions& blur, const EngineOptions& options) {
  std::vector<Picture> copies;
  std::vector<std::int64_t> frames;  // Of each copy.
  cover_by_plan(
      plan, pictures, saving_to(outputs),
      [&](Photo photo) {
        const auto frame = static_cast<std::int64_t>(photo.index);
        if (photo.error.empty()) {
          copies.push_back(Picture::from_file(outputs[photo.index]).as_stored());
          frames.push_back(frame);
        }
        if (sink) sink(std::move(photo));
        if (blur.progress) blur.progress(frame + 1, std::ssize(pictures));
      },
      options);
  if (blur.check_interval == 0) return {};
  redact::DoubtList visible;
  ResultSearch(in_any_rotation(options), plan.look)
      .search(
          copies, [&](std::size_t copy) { return redact::areas_in(plan, frames[copy]); },
          [&](std::size_t copy, const redact::Risk& risk) { visible.add(frames[copy], risk, 0); });
  return visible.all({});
}

}  // namespace engine

void blur_pictures(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
                   const PhotoSink& sink, const BlurOptions& blur, const EngineOptions& options) {
  engine::check_picture_blur(pictures, outputs, blur, options);
  const bool goes_by_plan = !blur.plan.empty() || !blur.except_tracks.empty();
  const EngineOptions shared = engine::with_session(options);
  RedactionPlan plan;
  if (goes_by_plan) {
    plan = engine::plan_pictures(pictures, blur, shared);
    for (const Doubt& face : engine::render_pictures(plan, pictures, outputs, sink, blur, shared)) {
      if (options.notice)
        options.notice(fmt::format("{}: a face still shows at {:.0f},{:.0f}", outputs[face.frame].string(),
                                   face.box.x, face.box.y));
    }
  } else {
    engine::cover_pictures(pictures, engine::saving_to(outputs), sink, blur, shared,
                           blur.save_plan.empty() ? nullptr : &plan);
  }
  if (!blur.save_plan.empty()) engine::save_plan(blur.save_plan, plan);
}

std::vector<std::uint8_t> blur_picture(const Picture& picture, const BlurOptions& blur,
                                       const EngineOptions& options) {
  if (!blur.plan.empty() || !blur.save_plan.empty() || !blur.except_tracks.empty())
    fail("plans and their tracks are for blur_pictures, which writes files");
  std::vector<std::uint8_t> bytes;
  engine::cover_pictures(
      {&picture, 1}, [&](std::size_t /*index*/, const Image& copy) { bytes = media::encode_jpeg(copy); },
      [&](const Photo& photo) {
        if (!photo.error.empty()) fail(photo.error_kind, "{}: {}", picture.name(), photo.error);
      },
      blur, options);
  return bytes;
}

}  // namespace mien
