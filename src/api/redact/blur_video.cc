#include "api/redact/blur_steps.h"
#include "api/redact/cover_pass.h"
#include "api/redact/plan_builder.h"
#include "api/redact/plan_store.h"
#include "base/error.h"

namespace mien {
namespace engine {
namespace {

constexpr int kCheckInterval = 30;
constexpr int kCheckIntervalForAPlan = 5;

/// Both passes at once: the second follows some seconds behind the first, unless what comes later may change
/// what is covered.
class VideoBlur {
 public:
  VideoBlur(const VideoInput& input, const std::filesystem::path& output, const BlurOptions& blur,
            const EngineOptions& options)
      : blur_(blur),
        finding_(blur, options, output),
        setup_{input,
               output,
               redact::look_with({}, blur),
               blur.nvenc,
               blur.check_interval.value_or(kCheckInterval),
               options},
        covering_(setup_) {}

  BlurSummary run() {
    finding_.run(setup_.input, [&] {
      if (!finding_.decides_late() && builder().can_plan_next()) cover_next();
      report_progress(finding_.findings().expected_frames);
    });
    cover_the_rest();
    if (const double hold = covering().missed_hold(); hold > 0) {
      builder_.reset();
      covering_.emplace(setup_, hold);
      cover_the_rest();
    }
    auto [plan, summary] = builder().finish();
    if (!blur_.save_plan.empty()) {
      plan.sources = {setup_.input.describe(covering().info().format.size)};
      plan.look = setup_.look;
      save_plan(blur_.save_plan, plan);
    }
    const std::vector<Doubt> visible = covering().finish(plan.times);
    summary.doubts.insert(summary.doubts.begin(), visible.begin(), visible.end());
    return summary;
  }

 private:
  PlanBuilder& builder() {
    return builder_ ? *builder_ : builder_.emplace(finding_, !blur_.save_plan.empty());
  }
  CoverPass& covering() { return covering_.value(); }

  /// Returns false after the last frame.
  bool cover_next() {
    std::optional<std::vector<redact::Area>> areas = builder().next();
    if (!(areas ? covering().cover_next(std::move(*areas)) : covering().is_at_end()))
      fail("{}: it changed while it was read", setup_.input.name());
    return areas.has_value();
  }

  void cover_the_rest() {
    while (cover_next()) report_progress(finding_.findings().frames);
  }

  void report_progress(std::int64_t frames) {
    done_ = std::max(done_, finding_.findings().frames + covering().frames());
    if (blur_.progress) blur_.progress(done_, 2 * frames);
  }

  const BlurOptions& blur_;
  FacePass finding_;
  CoverPass::Setup setup_;
  std::optional<CoverPass> covering_;
  std::optional<PlanBuilder> builder_;
  std::int64_t done_ = 0;
};

RedactionPlan analyse_video(const VideoInput& input, const std::filesystem::path& output,
                            const BlurOptions& blur, const EngineOptions& options) {
  FacePass pass(blur, options, output);
  const FacePass::Findings& findings = pass.findings();
  pass.run(input, [&] {
    if (blur.progress) blur.progress(findings.frames, findings.expected_frames);
  });
  PlanBuilder builder(pass, /*keeps_places=*/true);
  while (builder.next()) continue;
  RedactionPlan plan = builder.finish().plan;
  plan.sources = {input.describe(findings.planning.frame)};
  return plan;
}

BlurSummary blur_by_plan(const VideoInput& input, const std::filesystem::path& output, BlurOptions blur,
                         const EngineOptions& options) {
  const VideoProgress progress = blur.progress;
  const bool analyses = blur.plan.empty();
  if (progress && analyses)
    blur.progress = [&](std::int64_t done, std::int64_t all) { progress(done, 2 * all); };
  const RedactionPlan plan = plan_video(input, output, blur, options);
  if (!blur.save_plan.empty()) save_plan(blur.save_plan, plan);
  if (progress && analyses)
    blur.progress = [&](std::int64_t done, std::int64_t all) { progress(all + done, 2 * all); };
  const std::vector<Doubt> visible = render_video(plan, input, output, blur, options);
  BlurSummary summary = summary_of(plan);
  summary.doubts.insert(summary.doubts.begin(), visible.begin(), visible.end());
  return summary;
}

}  // namespace

RedactionPlan plan_video(const VideoInput& input, const std::filesystem::path& output,
                         const BlurOptions& blur, const EngineOptions& options) {
  RedactionPlan plan = blur.plan.empty() ? analyse_video(input, output, blur, options) : load_plan(blur.plan);
  if (!blur.plan.empty()) {
    if (plan.times.empty())
      fail(kConflict, "{}: this is a plan for photos, not for a video", blur.plan.string());
    const RedactionPlan::Source given = input.describe(input.open()->info().format.size);
    with_context(input.name(), [&] { check_source(plan.sources[0], given); });
  }
  amend_plan(plan, blur);
  return plan;
}

std::vector<Doubt> render_video(const RedactionPlan& plan, const VideoInput& input,
                                const std::filesystem::path& output, const BlurOptions& blur,
                                const EngineOptions& options) {
  const CoverPass::Setup setup = {
      input, output, plan.look, blur.nvenc, blur.check_interval.value_or(kCheckIntervalForAPlan), options};
  const std::int64_t frames = std::ssize(plan.times);
  for (double hold = 0;;) {
    CoverPass pass(setup, hold);
    while (pass.frames() < frames) {
      if (!pass.cover_next(redact::areas_in(plan, pass.frames())))
        fail(kConflict, "{}: it has {} frames, and the plan has {}", input.name(), pass.frames(), frames);
      if (blur.progress) blur.progress(pass.frames(), frames);
    }
    if (!pass.is_at_end()) fail(kConflict, "{}: it has more frames than the plan's {}", input.name(), frames);
    hold = pass.missed_hold();
    if (hold == 0) return pass.finish(plan.times);
  }
}

}  // namespace engine

BlurSummary blur_video(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
                       const EngineOptions& options) {
  engine::check_blur(blur, {&output, 1}, engine::files_of(video, blur.gallery), options);
  const engine::VideoInput input(video, output);
  const EngineOptions shared = engine::with_session(options);
  // A track's number is known only at the end, when the pieces of each person are joined.
  if (!blur.plan.empty() || !blur.except_tracks.empty())
    return engine::blur_by_plan(input, output, blur, shared);
  return engine::VideoBlur(input, output, blur, shared).run();
}

}  // namespace mien
