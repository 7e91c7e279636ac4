#pragma once

#include <functional>
#include <mutex>

#include "redact/plan.h"

namespace mien::redact {

/// A plan that is changed a track at a time, with a history. Threads may share it.
class PlanEditor {
 public:
  /// `save` gets the plan after each edit. If it throws, the edit is not made.
  PlanEditor(RedactionPlan plan, std::function<void(const RedactionPlan&)> save);

  std::shared_ptr<const RedactionPlan> plan() const;

  /// Returns the id that it gives the track, whose places need not be in order.
  int add(RedactionPlan::Track track);
  /// A track that is left with no place is removed. Throws if there is no such track.
  void change(int id, const std::function<void(RedactionPlan::Track&)>& edit);
  void set_look(const RedactionPlan::Look& look);

  bool can_undo() const;
  void undo();

 private:
  /// A look, and a track, which has no places if it does not exist.
  struct Version {
    RedactionPlan::Look look;
    RedactionPlan::Track track;
  };

  /// Returns what it has replaced.
  Version put(Version version);

  std::function<void(const RedactionPlan&)> save_;
  mutable std::mutex editing_;
  mutable std::mutex swapping_;  // Readers do not wait for a save.
  std::shared_ptr<const RedactionPlan> plan_;
  std::vector<Version> history_;
  int last_id_ = 0;  // None is given twice, since a stale page or a doubt may still mean the old track.
};

}  // namespace mien::redact
