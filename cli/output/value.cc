#include "output/value.h"

#include <fmt/format.h>

#include <cmath>

#include "text.h"

namespace mien::cli {

Value Value::rounded(double number, int decimals) {
  if (!std::isfinite(number)) return {};
  const double scale = std::pow(10., decimals);
  return {Kind::kNumber, fmt::to_string(std::round(number * scale) / scale + 0.)};  // -0 + 0 is 0.
}

Value Value::rounded_with_point(double number, int decimals) {
  Value value = rounded(number, decimals);
  if (value.content_.find_first_of(".e") == std::string::npos) value.content_ += ".0";
  return value;
}

Value Value::exact(float number) {
  return std::isfinite(number) ? Value(Kind::kNumber, fmt::to_string(number)) : Value();
}

Value Value::object(const Members& members) {
  std::string json;
  for (const auto& [key, value] : members)
    json += fmt::format("{}{}: {}", json.empty() ? "" : ", ", json_string(key), value.json());
  return {Kind::kJson, '{' + json + '}'};
}

std::string Value::json() const {
  if (kind_ == Kind::kNull) return "null";
  return kind_ == Kind::kText ? json_string(content_) : content_;
}

std::string Value::csv(bool for_terminal) const {
  if (kind_ != Kind::kText && kind_ != Kind::kJson) return content_;
  return csv_string(for_terminal ? printable(content_) : content_);
}

std::string Value::table_cell() const {
  if (kind_ == Kind::kNull) return "-";
  if (kind_ == Kind::kBoolean) return content_ == "true" ? "yes" : "no";
  return printable(content_);
}

}  // namespace mien::cli
