#include "base/unicode.h"

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace mien {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

/// Removes the first character of `text`, or its first byte if no valid one starts there.
char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  text.remove_prefix(1);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead;
  if (length == 1 || length > 4 || text.size() < length - 1) return kReplacement;

  char32_t character = lead & (0x7FU >> length);
  for (const char byte : text.substr(0, length - 1)) {
    if ((byte & 0xC0) != 0x80) return kReplacement;
    character = character << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> kLowestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = character >= 0xD800 && character <= 0xDFFF;
  if (character < kLowestOfLength[length] || character > 0x10FFFF || surrogate) return kReplacement;
  text.remove_prefix(length - 1);
  return character;
}

/// Syllables are numbered by initial consonant, then vowel, then final consonant (0 for none).
std::optional<char32_t> joined_hangul(char32_t first, char32_t second) {
  constexpr char32_t kInitials = 19;
  constexpr char32_t kVowels = 21;
  constexpr char32_t kFinals = 28;
  // Unsigned, so a character below a range wraps to far above it.
  const char32_t initial = first - 0x1100;
  const char32_t vowel = second - 0x1161;
  if (initial < kInitials && vowel < kVowels) return 0xAC00 + (initial * kVowels + vowel) * kFinals;
  const char32_t syllable = first - 0xAC00;
  const char32_t last = second - 0x11A7;
  const bool open = syllable < kInitials * kVowels * kFinals && syllable % kFinals == 0;
  if (open && last > 0 && last < kFinals) return first + last;
  return std::nullopt;
}

}  // namespace

std::u32string characters_of(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const char32_t character = take_character(text);
    if (const auto joined = characters.empty() ? std::nullopt : joined_hangul(characters.back(), character)) {
      characters.back() = *joined;
    } else {
      characters.push_back(character);
    }
  }
  return characters;
}

std::string printable(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view before = text;
    const char32_t c = take_character(text);
    const bool control = (c < ' ' && c != '\t' && c != '\n' && c != '\r') || (c >= 0x7F && c <= 0x9F);
    const bool refused = control || (c >= kReplacement && c <= 0xFFFF);
    kept += refused ? "\xEF\xBF\xBD" : before.substr(0, before.size() - text.size());
  }
  return kept;
}

}  // namespace mien
