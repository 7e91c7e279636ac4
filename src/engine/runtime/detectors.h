#pragma once

#include "detect/detector.h"
#include "mien/options.h"

namespace mien::engine {

/// Throws if an option for detection is out of range.
void check_detector_options(const EngineOptions& options);

/// Whether `choice` is a detector's name, rather than a file.
bool is_detector_name(std::string_view choice);

/// Loads the detector that `options.detector` names. For a network, the options must have a session.
std::unique_ptr<detect::Detector> make_detector(const EngineOptions& options, const compute::Device& device,
                                                bool skip_refinement = false,
                                                detect::Search search = detect::Search::kEveryPixel);

}  // namespace mien::engine
