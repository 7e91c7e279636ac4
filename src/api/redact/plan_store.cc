#include "api/redact/plan_store.h"

#include "base/error.h"
#include "base/file.h"
#include "base/sha256.h"
#include "base/text.h"
#include "engine/pictures/picture_reader.h"
#include "mien/outputs.h"
#include "redact/plan.h"
#include "redact/plan_file.h"

namespace mien::engine {

void check_blur(const BlurOptions& blur, std::span<const std::filesystem::path> outputs,
                std::vector<std::filesystem::path> inputs, const EngineOptions& options) {
  if (!blur.plan.empty() &&
      (!blur.only.empty() || !blur.except.empty() || !blur.except_photos.empty() || blur.threshold))
    fail(
        "a plan already says who is covered. Leave out --only, --except, --except-photo and --threshold, or "
        "make a new plan");
  if (blur.check_interval.value_or(0) < 0)
    fail("the check interval is {}; it cannot be negative", blur.check_interval.value_or(0));
  redact::look_with({}, blur);
  std::vector<Output> written = {{blur.save_plan, Output::Kind::kData}};
  for (const std::filesystem::path& path : outputs) written.push_back({path});
  for (std::filesystem::path& portrait : mien::files_of(blur.except_photos))
    inputs.push_back(std::move(portrait));
  // A plan may be saved in its own place.
  if (blur.save_plan.empty() || real_path(blur.plan) != real_path(blur.save_plan))
    inputs.push_back(blur.plan);
  check_outputs(written, inputs, options);
}

RedactionPlan load_plan(const std::filesystem::path& path) {
  return with_context(path.string(),
                      [&] { return redact::decode_plan(as_text(read_file(path, redact::kMaxPlanBytes))); });
}

void save_plan(const std::filesystem::path& path, const RedactionPlan& plan) {
  const std::string text = redact::encode_plan(plan);
  if (text.size() > redact::kMaxPlanBytes)
    fail("{}: the plan would be larger than the limit of {} MiB. Cut the video into parts", path.string(),
         redact::kMaxPlanBytes >> 20U);
  write_file(path, bytes_of(text));
}

void amend_plan(RedactionPlan& plan, const BlurOptions& blur) {
  plan.look = redact::look_with(plan.look, blur);
  for (const int track : blur.except_tracks) redact::find_track(plan, track).is_covered = false;
}

std::string digest_of(const Picture& picture) {
  if (PictureReader::pixels(picture) == nullptr) return sha256(PictureReader::encoded(picture));
  const Image image = PictureReader::decode(picture);
  return sha256(image.bytes());
}

void check_source(const RedactionPlan::Source& planned, const RedactionPlan::Source& given) {
  if (planned.sha256.empty()) fail(kConflict, "it could not be read when the plan was made. Make a new plan");
  if (planned.sha256 != given.sha256) {
    fail(kConflict, "the plan was made for {}, so its boxes would miss. Make a new plan",
         planned.name == given.name ? "another file of this name"
                                    : "another file, " + planned.name.substr(0, 255));
  }
  if (planned.width != given.width || planned.height != given.height)
    fail(kConflict, "it is {}x{}, and the plan was made for {}x{}", given.width, given.height, planned.width,
         planned.height);
}

}  // namespace mien::engine
