#include "redact/plan_editor.h"

#include <utility>

#include "base/error.h"

namespace mien::redact {

PlanEditor::PlanEditor(RedactionPlan plan, std::function<void(const RedactionPlan&)> save)
    : save_(std::move(save)), plan_(std::make_shared<RedactionPlan>(std::move(plan))) {
  if (!plan_->tracks.empty()) last_id_ = plan_->tracks.back().id;
  for (const Doubt& doubt : plan_->doubts) last_id_ = std::max(last_id_, doubt.track);
}

std::shared_ptr<const RedactionPlan> PlanEditor::plan() const {
  const std::lock_guard lock(swapping_);
  return plan_;
}

int PlanEditor::add(RedactionPlan::Track track) {
  const std::lock_guard lock(editing_);
  if (last_id_ == kMaxTrackId) fail("a track's id cannot be more than {}", kMaxTrackId);
  track.id = ++last_id_;
  history_.push_back(put({plan_->look, std::move(track)}));
  return last_id_;
}

void PlanEditor::change(int id, const std::function<void(RedactionPlan::Track&)>& edit) {
  const std::lock_guard lock(editing_);
  RedactionPlan::Track track = find_track(*plan_, id);
  edit(track);
  history_.push_back(put({plan_->look, std::move(track)}));
}

void PlanEditor::set_look(const RedactionPlan::Look& look) {
  check_look(look);
  const std::lock_guard lock(editing_);
  history_.push_back(put({look}));
}

bool PlanEditor::can_undo() const {
  const std::lock_guard lock(editing_);
  return !history_.empty();
}

void PlanEditor::undo() {
  const std::lock_guard lock(editing_);
  if (history_.empty()) fail(kConflict, "there is nothing to undo");
  put(history_.back());
  history_.pop_back();
}

PlanEditor::Version PlanEditor::put(Version version) {
  auto plan = std::make_shared<RedactionPlan>(*plan_);
  RedactionPlan::Track& track = version.track;
  Version before = {std::exchange(plan->look, version.look), {track.id}};
  auto place = std::ranges::lower_bound(plan->tracks, track.id, {}, &RedactionPlan::Track::id);
  if (place != plan->tracks.end() && place->id == track.id) {
    before.track = std::move(*place);
    place = plan->tracks.erase(place);
  }
  if (!track.places.empty()) {
    std::ranges::sort(track.places, {}, &RedactionPlan::Place::frame);
    settle_best_frame(track);
    plan->tracks.insert(place, std::move(track));
  }
  save_(*plan);
  const std::lock_guard lock(swapping_);
  plan_ = std::move(plan);
  return before;
}

}  // namespace mien::redact
