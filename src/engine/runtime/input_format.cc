#include "engine/runtime/input_format.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"

namespace mien::engine {
namespace {

/// One number for all channels, or three with commas between.
std::optional<std::array<float, 3>> read_channel_numbers(std::string_view text) {
  const auto commas = std::ranges::count(text, ',');
  if (commas != 0 && commas != 2) return std::nullopt;
  std::array<float, 3> numbers{};
  for (float& number : numbers) {
    const std::size_t length = std::min(text.find(','), text.size());
    const auto [end, error] = std::from_chars(text.data(), text.data() + length, number);
    if (error != std::errc() || end != text.data() + length || !std::isfinite(number)) return std::nullopt;
    if (length < text.size()) text.remove_prefix(length + 1);
  }
  return numbers;
}

}  // namespace

std::optional<graph::PixelFormat> read_input_format(std::string_view text, std::string_view role) {
  if (text.empty()) return std::nullopt;
  const std::size_t first = text.find(':');
  const std::size_t last = text.rfind(':');
  const std::string_view order = text.substr(0, first);
  const auto mean = read_channel_numbers(text.substr(first + 1, last - first - 1));
  const auto deviation = read_channel_numbers(text.substr(last + 1));
  if (first == last || (order != "rgb" && order != "bgr") || !mean || !deviation) {
    fail("the {}'s input is '{}'; it must be ORDER:MEAN:DEVIATION, as in rgb:127.5:128 or bgr:104,117,123:1",
         role, text);
  }
  if (std::ranges::min(*deviation) <= 0)
    fail("the {}'s input is '{}'; a deviation must be above 0", role, text);
  return graph::PixelFormat::standardised(*mean, *deviation, order == "bgr");
}

}  // namespace mien::engine
