#include "text.h"

#include <fmt/core.h>

#include <array>
#include <bit>

namespace mien::cli {
namespace {

/// A byte that is not UTF-8 stands as this plus its value, which is no character's code.
constexpr unsigned kStrayByte = 0xDC00;

struct Character {
  unsigned code = 0;
  std::string_view bytes;
};

Character first_character(std::string_view text) {
  constexpr std::array<unsigned, 5> kLeastCode = {0, 0, 0x80, 0x800, 0x10000};  // By length.
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead, text.substr(0, 1)};

  const Character stray{kStrayByte + lead, text.substr(0, 1)};
  if (length == 1 || length >= kLeastCode.size() || length > text.size()) return stray;
  unsigned code = lead & (0x7FU >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (std::countl_one(byte) != 1) return stray;
    code = code << 6 | (byte & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastCode[length] || code > 0x10FFFF || surrogate) return stray;
  return {code, text.substr(0, length)};
}

bool is_stray(unsigned code) { return code >= kStrayByte + 0x80 && code <= kStrayByte + 0xFF; }

/// Also the line separators, and the marks that reverse the direction of the text after them.
bool is_control(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

template <typename Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    visit(character);
    text.remove_prefix(character.bytes.size());
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for_each_character(text, [&](const Character& character) {
    if (!is_control(character.code) && !is_stray(character.code)) {
      shown += character.bytes;
      return;
    }
    for (const unsigned char byte : character.bytes) shown += fmt::format("\\x{:02x}", byte);
  });
  return shown;
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for_each_character(text, [&](const Character& character) {
    if (is_control(character.code) || is_stray(character.code)) {
      quoted += fmt::format("\\u{:04x}", character.code);
      return;
    }
    if (character.code == '"' || character.code == '\\') quoted += '\\';
    quoted += character.bytes;
  });
  return quoted + '"';
}

std::string csv_string(std::string_view text) {
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::size_t display_width(std::string_view text) {
  // fmt knows which characters are wide, and shows it by how much padding it adds.
  const std::size_t field = text.size();
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

std::string trimmed(const std::string& text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  const std::size_t first = text.find_first_not_of(kSpace);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string_view cause_alone(std::string_view message, const std::string& file) {
  return message.starts_with(file + ": ") ? message.substr(file.size() + 2) : message;
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace mien::cli
