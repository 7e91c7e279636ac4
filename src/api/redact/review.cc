#include "mien/review.h"

#include <future>

#include "api/redact/blur_steps.h"
#include "api/redact/plan_store.h"
#include "api/redact/review_media.h"
#include "api/video/video_recognizer.h"
#include "base/error.h"
#include "media/image/encode.h"
#include "media/image/shrink.h"
#include "models/preset.h"
#include "redact/boxes.h"
#include "redact/plan_editor.h"

namespace mien {
namespace {

using Track = RedactionPlan::Track;
using Place = RedactionPlan::Place;

/// The options of the blur that a review begins with. It saves the plan in any case.
BlurOptions opening_blur(BlurOptions blur) {
  if (blur.plan.empty()) fail("a review needs a file for its plan");
  blur.save_plan = blur.plan;
  std::error_code ignored;
  if (std::filesystem::exists(blur.plan, ignored)) {
    // So that the same command carries on, and does not take back an edit.
    return {.progress = blur.progress,
            .nvenc = blur.nvenc,
            .save_plan = blur.plan,
            .plan = blur.plan,
            .check_interval = blur.check_interval};
  }
  blur.plan.clear();
  return blur;
}

EngineOptions reviewing_options(EngineOptions options, const BlurOptions& blur) {
  if (blur.gallery.empty()) options.preset = models::named_preset(options.preset).value_or(Preset::kAccurate);
  return engine::with_session(std::move(options));
}

std::vector<std::uint8_t> preview_of(const Image& image, const Box& part, int max_side) {
  if (max_side < 1) fail("a picture's side cannot be {} pixels", max_side);
  const Box whole = redact::box_of({image.width(), image.height()});
  const bool is_as_it_is = area(part) == area(whole) && longer_side(whole) <= static_cast<float>(max_side);
  return is_as_it_is ? media::encode_jpeg(image) : media::encode_jpeg(media::shrink(image, part, max_side));
}

/// What lies within the picture of a square around the box; all of the picture if that is nothing.
Box square_around(const Box& box, const Box& whole) {
  const float side = longer_side(box);
  const Box square =
      redact::in_whole_pixels(redact::grown(box, (side - box.width) / 2, (side - box.height) / 2));
  if (overlap_area(square, whole) <= 0) return whole;
  const Point corner = {std::max(square.x, 0.F), std::max(square.y, 0.F)};
  return {corner.x, corner.y, std::min(square.x + square.width, whole.width) - corner.x,
          std::min(square.y + square.height, whole.height) - corner.y};
}

}  // namespace

class Review::State {
 public:
  State(const BlurOptions& given, const EngineOptions& engine, std::span<const std::filesystem::path> written)
      : blur(opening_blur(given)),
        options(reviewing_options(engine, given)),
        outputs(written.begin(), written.end()) {}

  void begin(RedactionPlan plan) {
    if (blur.plan.empty()) engine::save_plan(blur.save_plan, plan);
    blur.progress = nullptr;
    media = video ? engine::open_review_media(*video, plan.times) : engine::open_review_media(pictures);
    editor = std::make_unique<redact::PlanEditor>(
        std::move(plan), [this](const RedactionPlan& edited) { engine::save_plan(blur.save_plan, edited); });
  }

  /// Throws unless some of the box lies in that frame.
  Box box_in(std::int64_t frame, const Box& box) const {
    const RedactionPlan::Source source = redact::source_of(*editor->plan(), frame);
    const Box whole = redact::checked_box(box);
    if (overlap_area(whole, redact::box_of({source.width, source.height})) <= 0)
      fail("the box lies outside the picture, which is {}x{}", source.width, source.height);
    return whole;
  }

  BlurOptions blur;
  EngineOptions options;
  std::vector<std::filesystem::path> outputs;
  std::optional<engine::VideoInput> video;
  std::vector<Picture> pictures;
  std::unique_ptr<engine::ReviewMedia> media;
  std::unique_ptr<redact::PlanEditor> editor;
};

Review::Review(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
               const EngineOptions& options)
    : state_(std::make_shared<State>(blur, options, std::span(&output, 1))) {
  engine::check_blur(state_->blur, state_->outputs, engine::files_of(video, blur.gallery), options);
  state_->begin(
      engine::plan_video(state_->video.emplace(video, output), output, state_->blur, state_->options));
}

Review::Review(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
               const BlurOptions& blur, const EngineOptions& options)
    : state_(std::make_shared<State>(blur, options, outputs)) {
  if (pictures.empty()) fail("there are no photos to review");
  engine::check_picture_blur(pictures, outputs, state_->blur, options);
  state_->pictures.assign(pictures.begin(), pictures.end());
  state_->begin(engine::plan_pictures(pictures, state_->blur, state_->options));
}

std::shared_ptr<const RedactionPlan> Review::plan() const { return state_->editor->plan(); }

double Review::pixel_aspect() const { return state_->media->pixel_aspect(); }

std::vector<std::uint8_t> Review::picture(std::int64_t frame, bool covered, int max_side) const {
  const std::shared_ptr<const RedactionPlan> now = plan();
  redact::source_of(*now, frame);
  const Image image = state_->media->show(
      frame, covered ? redact::areas_in(*now, frame) : std::vector<redact::Area>(), now->look);
  return preview_of(image, redact::box_of({image.width(), image.height()}), max_side);
}

std::vector<std::uint8_t> Review::thumbnail(int track, int max_side) const {
  const std::shared_ptr<const RedactionPlan> now = plan();
  const Track& shown = redact::find_track(*now, track);
  const Image image = state_->media->glance(shown.best_frame);
  const Box whole = redact::box_of({image.width(), image.height()});
  return preview_of(image, square_around(redact::place_in(shown, shown.best_frame)->box, whole), max_side);
}

void Review::set_covered(int track, bool covered) {
  state_->editor->change(track, [&](Track& changed) {
    changed.is_covered = covered;
    for (Place& place : changed.places) place.is_clear = false;
  });
}

int Review::draw(std::int64_t frame, const Box& box) {
  const Box drawn = state_->box_in(frame, box);
  std::future<std::vector<Place>> earlier =
      std::async(std::launch::async, [&] { return state_->media->follow(frame, drawn, -1); });
  std::vector<Place> places = state_->media->follow(frame, drawn, 1);
  places.push_back({frame, drawn});
  std::ranges::copy(earlier.get(), std::back_inserter(places));
  return state_->editor->add({.is_drawn = true, .best_frame = frame, .places = std::move(places)});
}

void Review::move(int track, std::int64_t frame, const Box& box, bool follows) {
  redact::find_track(*plan(), track);
  const Box moved = state_->box_in(frame, box);
  std::vector<Place> places = follows ? state_->media->follow(frame, moved, 1) : std::vector<Place>();
  const std::int64_t last = frame + std::ssize(places);
  places.push_back({frame, moved});
  state_->editor->change(track, [&](Track& changed) {
    for (Place& place : places) {
      const Place* old = redact::place_in(changed, place.frame);
      place.is_clear = old != nullptr && old->is_clear;
    }
    std::erase_if(changed.places,
                  [&](const Place& place) { return place.frame >= frame && place.frame <= last; });
    changed.places.insert(changed.places.end(), places.begin(), places.end());
  });
}

void Review::trim(int track, std::int64_t first_frame, std::int64_t last_frame) {
  state_->editor->change(track, [&](Track& changed) {
    std::erase_if(changed.places,
                  [&](const Place& place) { return place.frame < first_frame || place.frame > last_frame; });
    if (changed.places.empty())
      fail("track {} has no box from frame {} to {}", track, first_frame, last_frame);
  });
}

void Review::remove(int track) {
  state_->editor->change(track, [](Track& changed) { changed.places.clear(); });
}

void Review::set_look(const RedactionPlan::Look& look) { state_->editor->set_look(look); }

bool Review::can_undo() const { return state_->editor->can_undo(); }

void Review::undo() { state_->editor->undo(); }

std::vector<Doubt> Review::render(const VideoProgress& progress) const {
  const std::shared_ptr<const RedactionPlan> now = plan();
  BlurOptions blur = state_->blur;
  blur.progress = progress;
  if (const std::optional<engine::VideoInput>& video = state_->video) {
    const RedactionPlan::Source& planned = now->sources[0];
    const RedactionPlan::Source given = video->describe({planned.width, planned.height});
    with_context(video->name(), [&] { engine::check_source(planned, given); });
    return engine::render_video(*now, *video, state_->outputs[0], blur, state_->options);
  }
  const auto check = [&](const Photo& photo) {
    // One that could never be read has no copy, as the plan says.
    if (!photo.error.empty() && !now->sources[photo.index].sha256.empty())
      fail(photo.error_kind, "{}: {}", state_->pictures[photo.index].name(), photo.error);
  };
  return engine::render_pictures(*now, state_->pictures, state_->outputs, check, blur, state_->options);
}

}  // namespace mien
