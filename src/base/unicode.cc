#include "base/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/text.h"

namespace mien {
namespace {

constexpr utf8proc_int32_t kReplacement = 0xFFFD;

/// Removes the first character of `text` and returns it. If it is invalid, removes one byte and returns
/// U+FFFD.
utf8proc_int32_t take_character(std::string_view& text) {
  utf8proc_int32_t character = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(bytes_of(text).data(), std::ssize(text), &character);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? character : kReplacement;
}

bool is_control(utf8proc_int32_t character) { return utf8proc_category(character) == UTF8PROC_CATEGORY_CC; }

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t length = utf8proc_map(bytes_of(text).data(), std::ssize(text), &result,
                                               static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE));
  const std::unique_ptr<void, decltype(&std::free)> owner(result, std::free);
  return length < 0 ? std::string(text) : std::string(result, result + length);
}

}  // namespace

bool is_utf8(std::string_view text) {
  return utf8proc_decompose(bytes_of(text).data(), std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

std::u32string characters_of(std::string_view text) {
  std::vector<utf8proc_int32_t> characters;
  while (!text.empty()) characters.push_back(take_character(text));
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  characters.resize(utf8proc_normalize_utf32(characters.data(), std::ssize(characters), options));
  return {characters.begin(), characters.end()};
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(characters_of(text), is_control);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const utf8proc_int32_t c = take_character(text);
    const bool is_space = c == '\t' || c == '\n' || c == '\r';
    const bool is_invalid = (is_control(c) && !is_space) || (c >= kReplacement && c <= 0xFFFF);
    result += is_invalid ? "\uFFFD" : before.substr(0, before.size() - text.size());
  }
  return result;
}

std::string composed(std::string_view text) { return mapped(text, UTF8PROC_COMPOSE); }

std::string decomposed(std::string_view text) { return mapped(text, UTF8PROC_DECOMPOSE); }

std::string case_folded(std::string_view text) {
  return mapped(decomposed(text), UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

std::string unaccented(std::string_view text) {
  return mapped(text, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK);
}

}  // namespace mien
