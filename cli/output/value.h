#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mien::cli {

constexpr int kPixelDecimals = 2;
constexpr int kAngleDecimals = 1;
constexpr int kScoreDecimals = 4;
constexpr int kSimilarityDecimals = 6;

/// A JSON array.
template <typename Elements, typename Spell>
std::string array_of(const Elements& elements, Spell spell) {
  std::string text = "[";
  for (const auto& element : elements) {
    if (text.size() > 1) text += ", ";
    text += spell(element);
  }
  return text += ']';
}

/// One cell of the results, which each output format spells in its own way. The default is null.
class Value {
 public:
  Value() = default;
  static Value text(std::string_view text) { return {Kind::kText, std::string(text)}; }
  static Value integer(std::int64_t number) { return {Kind::kNumber, std::to_string(number)}; }
  static Value text_or_null(std::string_view words) { return words.empty() ? Value() : text(words); }
  /// Null for 0.
  static Value handle(std::int64_t number) { return number == 0 ? Value() : integer(number); }
  static Value boolean(bool truth) { return {Kind::kBoolean, truth ? "true" : "false"}; }
  /// Without trailing zeros; null if the number is not finite.
  static Value rounded(double number, int decimals);
  /// With the fewest digits that give the same float back.
  static Value exact(float number);
  /// A JSON array, which is text in the other formats.
  static Value array(std::string json) { return {Kind::kArray, std::move(json)}; }

  std::string json() const;
  std::string csv(bool for_terminal) const;
  std::string for_people() const;

 private:
  enum class Kind { kNull, kText, kNumber, kBoolean, kArray };

  Value(Kind kind, std::string content) : kind_(kind), content_(std::move(content)) {}

  Kind kind_ = Kind::kNull;
  std::string content_;
};

}  // namespace mien::cli
