#pragma once

// The corrections that can be undone.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "store/subjects.h"

namespace mien::store {

inline constexpr Id kMaxHistorySteps = 1'000;

/// Runs `correction`, and keeps the rows that it changes as one step. It returns the person or group that it
/// was about, or 0.
void record_step(Database& database, std::string_view action, const std::function<Id()>& correction);

/// Whom the last step was about; nobody if it was about faces alone.
Subject subject_of_last_step(Database& database);

/// Takes back the last step, and returns its action. Throws if there is none.
std::string undo_step(Database& database);

/// Erases each step that concerns any of these people, groups and faces, or someone who was merged into them.
void erase_steps(Database& database, std::vector<Id> people_and_groups, std::span<const Id> faces);

/// The people who had this name in a step, and are no longer stored.
std::vector<Id> people_only_in_history(Database& database, std::string_view name);

/// The number of the step that `undo_step` would take back; 0 if there is none.
Id last_step(Database& database);

}  // namespace mien::store
