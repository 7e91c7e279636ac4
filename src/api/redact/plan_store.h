#pragma once

// Plans in files, and the options that concern them.

#include "mien/review.h"

namespace mien::engine {

/// Throws if the options contradict each other, or if an output or the saved plan would destroy a file.
void check_blur(const BlurOptions& blur, std::span<const std::filesystem::path> outputs,
                std::vector<std::filesystem::path> inputs, const EngineOptions& options);

/// Errors name the file.
RedactionPlan load_plan(const std::filesystem::path& path);
void save_plan(const std::filesystem::path& path, const RedactionPlan& plan);

/// Gives the plan the look that the options state, and leaves their `except_tracks` clear.
void amend_plan(RedactionPlan& plan, const BlurOptions& blur);

/// The SHA-256 of its file, or else of its pixels.
std::string digest_of(const Picture& picture);
/// Throws the cause unless `given` is what the plan was made for.
void check_source(const RedactionPlan::Source& planned, const RedactionPlan::Source& given);

}  // namespace mien::engine
