#pragma once

// Reads the values of options. Each function throws what the option takes, to follow the option's name.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "options.h"

namespace mien::cli {

int to_count(const std::string& text, int minimum);
/// Positive numbers. `wanted` describes the list, for the error message.
std::vector<int> to_counts(const std::string& text, char separator, std::string_view wanted);
std::uint64_t to_seed(const std::string& text);
float to_real(const std::string& text);
double to_scale_step(const std::string& text);
float to_score(const std::string& text);
float to_threshold(const std::string& text);
double to_rate(const std::string& text);
Box to_box(const std::string& text);

Preset to_preset(const std::string& text);
Precision to_precision(const std::string& text);
Distance to_distance(const std::string& text);
CoverStyle to_style(const std::string& text);
CoverShape to_shape(const std::string& text);
AttributeInput to_input(const std::string& text);

}  // namespace mien::cli
