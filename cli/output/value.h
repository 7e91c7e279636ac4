#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mien::cli {

constexpr int kPixelDecimals = 2;
constexpr int kAngleDecimals = 1;
constexpr int kScoreDecimals = 4;
constexpr int kSimilarityDecimals = 6;

class Value;
/// The keys and values of a JSON object, in order.
using Members = std::vector<std::pair<std::string_view, Value>>;

/// One value in the results, which can be printed as JSON, as a CSV field or in a table. The default is null.
/// All of the command's JSON is serialised here.
class Value {
 public:
  Value() = default;
  static Value text(std::string_view text) { return {Kind::kText, std::string(text)}; }
  static Value integer(std::int64_t number) { return {Kind::kNumber, std::to_string(number)}; }
  static Value text_or_null(std::string_view words) { return words.empty() ? Value() : text(words); }
  /// Null for 0.
  static Value id_or_null(std::int64_t number) { return number == 0 ? Value() : integer(number); }
  static Value boolean(bool truth) { return {Kind::kBoolean, truth ? "true" : "false"}; }
  /// Without trailing zeros; null if the number is not finite.
  static Value rounded(double number, int decimals);
  /// The same as `rounded`, but a whole number ends in ".0".
  static Value rounded_with_point(double number, int decimals);
  /// With the fewest digits that give the same float back.
  static Value exact(float number);
  /// Arrays and objects appear as JSON text in CSV and tables too.
  static Value object(const Members& members);
  template <typename Elements, typename ToValue>
  static Value array(const Elements& elements, ToValue to_value) {
    std::string json;
    for (const auto& element : elements) json += (json.empty() ? "" : ", ") + to_value(element).json();
    return {Kind::kJson, '[' + json + ']'};
  }

  std::string json() const;
  std::string csv(bool for_terminal) const;
  std::string table_cell() const;

 private:
  enum class Kind { kNull, kText, kNumber, kBoolean, kJson };

  Value(Kind kind, std::string content) : kind_(kind), content_(std::move(content)) {}

  Kind kind_ = Kind::kNull;
  std::string content_;
};

/// One record of JSON Lines.
inline std::string json_line(const Members& members) { return Value::object(members).json() + '\n'; }

}  // namespace mien::cli
