#include "base/error.h"
#include "store/enrollment.h"

namespace mien::store {
namespace {

constexpr std::size_t kMaxNameBytes = 1000;

/// Those of ASCII, and U+0080 to U+009F in UTF-8, which terminals obey too.
bool has_control_character(std::string_view text) {
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7F || (previous == 0xC2 && byte >= 0x80 && byte <= 0x9F)) return true;
    previous = byte;
  }
  return false;
}

/// Text that was pasted from a page or a spreadsheet would otherwise make two people of one.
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
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  const std::string plain = with_plain_spaces(name);
  name = plain;
  const std::size_t first = name.find_first_not_of(kSpace);
  if (first == std::string_view::npos) fail("the name is empty");
  name = name.substr(first, name.find_last_not_of(kSpace) + 1 - first);
  if (name.size() > kMaxNameBytes)
    fail("the name is too long ({} bytes; the limit is {})", name.size(), kMaxNameBytes);
  if (has_control_character(name)) fail("the name holds a control character");
  return std::string(name);
}

}  // namespace mien::store
