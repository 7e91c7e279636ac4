#include "flag_values.h"

#include <charconv>
#include <cmath>

#include "fail.h"
#include "mien/gallery.h"
#include "text.h"

namespace mien::cli {
namespace {

/// `wanted` describes what `is_valid` accepts, for the error message.
template <typename Number, typename Check>
Number to_number(const std::string& text, std::string_view wanted, Check is_valid) {
  Number value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || !is_valid(value)) fail("takes {}, not '{}'", wanted, text);
  return value;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = text.find(separator, start);
    parts.push_back(trimmed(text.substr(start, end - start)));
  }
  return parts;
}

}  // namespace

int to_count(const std::string& text, int minimum) {
  return to_number<int>(text, fmt::format("a whole number from {} up", minimum),
                        [&](int count) { return count >= minimum; });
}

float to_score(const std::string& text) {
  return to_number<float>(text, "a number above 0 and at most 1",
                          [](float score) { return score > 0 && score <= 1; });
}

float to_threshold(const std::string& text) {
  if (text == "none") return IdentifyOptions::kNoThreshold;
  return to_number<float>(text, "a number of at most 1, or none",
                          [](float threshold) { return std::isfinite(threshold) && threshold <= 1; });
}

double to_rate(const std::string& text) {
  return to_number<double>(text, "a rate above 0 and below 1, such as 1e-4",
                           [](double rate) { return rate > 0 && rate < 1; });
}

double to_scale_step(const std::string& text) {
  return to_number<double>(text, "a number", [](double step) { return step > 0; });
}

Preset to_preset(const std::string& text) {
  if (text != "fast" && text != "accurate") fail("takes fast or accurate, not '{}'", text);
  return text == "fast" ? Preset::kFast : Preset::kAccurate;
}

Precision to_precision(const std::string& text) {
  if (text != "auto" && text != "float32") fail("takes auto or float32, not '{}'", text);
  return text == "auto" ? Precision::kAuto : Precision::kFloat32;
}

Distance to_distance(const std::string& text) {
  const std::string name = lower_case(text);
  if (name != "l1" && name != "l2") fail("takes l1 or l2, not '{}'", text);
  return name == "l1" ? Distance::kL1 : Distance::kL2;
}

float to_real(const std::string& text) {
  return to_number<float>(text, "a number", [](float value) { return std::isfinite(value); });
}

std::uint64_t to_seed(const std::string& text) {
  return to_number<std::uint64_t>(text, "a whole number from 0 up", [](auto) { return true; });
}

std::vector<int> to_counts(const std::string& text, char separator, std::string_view wanted) {
  std::vector<int> counts;
  for (const std::string& part : split(text, separator))
    counts.push_back(to_number<int>(part, wanted, [](int count) { return count > 0; }));
  return counts;
}

Box to_box(const std::string& text) {
  const std::vector<std::string> parts = split(text, ',');
  if (parts.size() != 4) fail("takes four numbers, X,Y,W,H, not '{}'", text);
  return {to_real(parts[0]), to_real(parts[1]), to_real(parts[2]), to_real(parts[3])};
}

CoverStyle to_style(const std::string& text) {
  if (text == "pixelate") return CoverStyle::kPixelate;
  if (text == "fill") return CoverStyle::kFill;
  if (text != "blur") fail("takes blur, pixelate or fill, not '{}'", text);
  return CoverStyle::kBlur;
}

CoverShape to_shape(const std::string& text) {
  if (text == "ellipse") return CoverShape::kEllipse;
  if (text != "box") fail("takes box or ellipse, not '{}'", text);
  return CoverShape::kBox;
}

AttributeInput to_input(const std::string& text) {
  if (text == "picture") return AttributeInput::kPicture;
  if (text == "embedding") return AttributeInput::kEmbedding;
  if (text != "face") fail("takes picture, face or embedding, not '{}'", text);
  return AttributeInput::kFace;
}

}  // namespace mien::cli
