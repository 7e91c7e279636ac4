#include "api/video/cover_pass.h"

#include "base/error.h"
#include "media/draw/cover.h"

namespace mien::engine {
namespace {

/// Painting a frame takes less than writing it, unless faces cover it several times over.
int count_painters(int threads) { return std::clamp(threads / 4, 1, 4); }

}  // namespace

CoverPass::CoverPass(std::unique_ptr<video::Source> source, std::unique_ptr<video::Sink> sink,
                     Findings& findings, Options options)
    : options_(std::move(options)),
      findings_(findings),
      plan_(findings.log, options_.reach, options_.sure_score, findings.always_covered),
      source_(std::move(source)),
      reader_(*source_, video::Dropping::kNever),
      writer_(std::move(sink), count_painters(options_.threads)) {}

bool CoverPass::cover_next() {
  const bool has_frame = with_context(options_.name, [&] { return reader_.read(frame_); });
  std::optional<track::FramePlan> planned = plan_.next();
  if (planned.has_value() != has_frame) fail("{}: it changed while it was read", options_.name);
  if (!planned) return false;
  for (const track::Cover& cover : planned->covers) {
    covered_.insert(cover.track);
    if (cover.doubt) doubts_.add({cover.track, *cover.doubt}, {*cover.doubt, cover.track}, frame_);
  }
  for (const track::TrackBox& seen : planned->left_clear) note_clear(seen);
  writer_.write(frame_, [covers = std::move(planned->covers), style = options_.blur.style](Frame& frame) {
    for (const track::Cover& cover : covers) media::cover(frame, cover.box, style);
  });
  ++frames_;
  return true;
}

BlurSummary CoverPass::finish() {
  writer_.finish();
  return {frames_, static_cast<int>(covered_.size()), doubts_.finish(), left_clear_.finish()};
}

void CoverPass::note_clear(const track::TrackBox& seen) {
  // With `except` the person is why the face is clear, so another person makes another entry.
  Appearance& entry =
      left_clear_.add({seen.track, options_.blur.only.empty() ? seen.person : 0}, {seen.track}, frame_);
  if (seen.person == 0 || (entry.identity && entry.identity->similarity <= seen.similarity)) return;
  entry.identity = findings_.people.at(seen.person);
  entry.identity->similarity = seen.similarity;
}

}  // namespace mien::engine
