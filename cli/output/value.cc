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

Value Value::exact(float number) {
  return std::isfinite(number) ? Value(Kind::kNumber, fmt::to_string(number)) : Value();
}

std::string Value::json() const {
  if (kind_ == Kind::kNull) return "null";
  return kind_ == Kind::kText ? json_string(content_) : content_;
}

std::string Value::csv(bool for_terminal) const {
  if (kind_ != Kind::kText && kind_ != Kind::kArray) return content_;
  return csv_string(for_terminal ? printable(content_) : content_);
}

std::string Value::for_people() const {
  if (kind_ == Kind::kNull) return "-";
  if (kind_ == Kind::kBoolean) return content_ == "true" ? "yes" : "no";
  return printable(content_);
}

}  // namespace mien::cli
