#pragma once

// The steps of a blur that goes by way of a plan. `options` must have a session.

#include "api/redact/video_input.h"

namespace mien::engine {

/// Opens `blur.plan`, or else analyses the input, and amends the plan by the options. `blur.progress` hears
/// of the analysis.
RedactionPlan plan_video(const VideoInput& input, const std::filesystem::path& output,
                         const BlurOptions& blur, const EngineOptions& options);
RedactionPlan plan_pictures(std::span<const Picture> pictures, const BlurOptions& blur,
                            const EngineOptions& options);

/// These return the faces that still show. Of `blur`, they take only `progress`, `nvenc` and
/// `check_interval`.
std::vector<Doubt> render_video(const RedactionPlan& plan, const VideoInput& input,
                                const std::filesystem::path& output, const BlurOptions& blur,
                                const EngineOptions& options);
std::vector<Doubt> render_pictures(const RedactionPlan& plan, std::span<const Picture> pictures,
                                   std::span<const std::filesystem::path> outputs, const PhotoSink& sink,
                                   const BlurOptions& blur, const EngineOptions& options);

/// check_blur for photos, whose outputs must also have a known format.
void check_picture_blur(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs,
                        const BlurOptions& blur, const EngineOptions& options);

}  // namespace mien::engine
