#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "store/enrollment.h"

namespace mien::store {
namespace {

constexpr std::size_t kMaxNameBytes = 1000;

/// Replaces no-break spaces and drops zero-width ones. They come with names pasted from web pages and
/// spreadsheets, and would make one person's name look like two different names.
std::string with_plain_spaces(std::string_view text) {
  using Replacement = std::pair<std::string_view, std::string_view>;
  constexpr Replacement kReplacements[] = {
      {"\u00A0", " "}, {"\u2007", " "}, {"\u202F", " "}, {"\u200B", ""}, {"\uFEFF", ""}};
  std::string plain;
  while (!text.empty()) {
    Replacement next = {text.substr(0, 1), text.substr(0, 1)};
    for (const Replacement& replacement : kReplacements) {
      if (text.starts_with(replacement.first)) next = replacement;
    }
    plain += next.second;
    text.remove_prefix(next.first.size());
  }
  return plain;
}

}  // namespace

std::string checked_name(std::string_view name) {
  const std::string plain = with_plain_spaces(name);
  name = trimmed(plain);
  if (name.empty()) fail("the name is empty");
  if (name.size() > kMaxNameBytes)
    fail("the name is too long ({} bytes; the limit is {})", name.size(), kMaxNameBytes);
  if (has_control_character(name)) fail("the name holds a control character");
  return std::string(name);
}

}  // namespace mien::store
