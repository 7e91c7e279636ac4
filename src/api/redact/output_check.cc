#include "api/redact/output_check.h"

#include "base/error.h"
#include "engine/pipeline/pipeline.h"

namespace mien::engine {
namespace {

constexpr float kPlainScore = 0.8F;  // YuNet's.
constexpr int kPlainSize = 20;

EngineOptions options_to_check(EngineOptions options) {
  options.preset = Preset::kFast;
  options.embedder = options.embedder_input = options.thresholds = "";
  options.attributes = {};
  options.mesh = options.liveness = options.crops = false;
  options.min_face = std::max(options.min_face, kPlainSize);
  if (options.detector.empty()) options.min_score = kPlainScore;
  return options;
}

}  // namespace

ResultSearch::ResultSearch(const EngineOptions& options, const RedactionPlan::Look& look)
    : models_(options_to_check(options)), look_(look) {}

void ResultSearch::search(std::span<const Picture> pictures,
                          const std::function<std::vector<redact::Area>(std::size_t)>& areas,
                          const std::function<void(std::size_t, const redact::Risk&)>& found) {
  if (has_failed_) return;
  try {
    run_pipeline(models_, {}, pictures, [&](const Photo& photo) {
      if (!photo.error.empty()) fail(photo.error_kind, "{}: {}", pictures[photo.index].name(), photo.error);
      for (const Face& face : photo.faces) {
        if (redact::shows_by_mistake(face.box, areas(photo.index), look_))
          found(photo.index, {Doubt::Kind::kVisible, 0, face.box, std::clamp(face.score, kPlainScore, 1.F)});
      }
    });
  } catch (const Error& error) {
    if (has_failed_.exchange(true)) return;
    models_.notice(fmt::format("the result is not searched for faces that still show: {}", error.what()));
  }
}

void VideoCheck::add(const Frame& covered, std::span<const redact::Area> areas) {
  if (interval_ == 0 || covered.index % interval_ != 0) return;
  auto search = [this, covered, areas = std::vector(areas.begin(), areas.end())] {
    const Image image = make_image(covered);
    Finds finds;
    search_.search(
        std::array{Picture::from_pixels({image.row(0), image.width(), image.height()})},
        [&](std::size_t /*index*/) { return areas; },
        [&](std::size_t /*index*/, const redact::Risk& risk) { finds.emplace(covered.index, risk); });
    return finds;
  };
  const std::lock_guard lock(mutex_);
  if (std::ssize(searches_) == most_searches_) collect_oldest();
  searches_.push_back(std::async(std::launch::async, std::move(search)));
}

void VideoCheck::collect_oldest() {
  std::future<Finds> oldest = std::move(searches_.front());
  searches_.pop_front();
  found_.merge(oldest.get());
}

std::vector<Doubt> VideoCheck::finish(std::span<const double> times) {
  while (!searches_.empty()) collect_oldest();
  redact::DoubtList doubts;
  for (const auto& [frame, risk] : found_) doubts.add(frame, risk, 2 * std::min(interval_, 1000));
  return doubts.all(times);
}

}  // namespace mien::engine
