#include "api/redact/cover_pass.h"

#include "api/redact/painting.h"
#include "base/error.h"

namespace mien::engine {
namespace {

/// Painting a frame takes less than writing it, unless faces cover it several times over.
int count_painters(const EngineOptions& options) {
  return std::clamp(options.session.value().state().threads() / 4, 1, 4);
}

}  // namespace

CoverPass::CoverPass(const Setup& setup, double hold)
    : setup_(setup),
      source_(setup.input.open()),
      check_(setup.options, setup.look, setup.check_interval, count_painters(setup.options)),
      writer_(open_output(hold), count_painters(setup.options)) {}

std::unique_ptr<video::Sink> CoverPass::open_output(double hold) {
  std::unique_ptr<video::Sink> sink =
      video::open_sink(setup_.output, info(), {setup_.nvenc}, hold > 0 ? nullptr : setup_.options.notice);
  if (hold > 0) sink->hold_last_frame(hold);
  takes_hold_ = hold == 0 && sink->keeps_times();
  return sink;
}

bool CoverPass::cover_next(std::vector<redact::Area> areas) {
  if (is_at_end()) return false;
  writer_.write(frame_, [this, areas = std::move(areas)](Frame& frame) {
    paint_areas(frame, areas, setup_.look);
    check_.add(frame, areas);
  });
  ++frames_;
  return true;
}

bool CoverPass::is_at_end() {
  return !with_context(setup_.input.name(), [&] { return reader_.read(frame_); });
}

std::vector<Doubt> CoverPass::finish(std::span<const double> times) {
  if (const std::string warning = source_->warning(); !warning.empty() && setup_.options.notice)
    setup_.options.notice(fmt::format("{}: ffmpeg says: {}", setup_.input.name(), warning));
  writer_.finish();
  return check_.finish(times);
}

}  // namespace mien::engine
