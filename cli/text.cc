#include "text.h"

#include <fmt/core.h>
#include <utf8proc.h>

namespace mien::cli {
namespace {

struct Character {
  int code = 0;  ///< For a byte that is not UTF-8, 0xDC00 plus its value, as in Python's file names.
  std::string_view bytes;
  bool needs_escape = false;
};

/// Control characters, line and paragraph separators, and the marks that change the text's direction.
bool is_control(int code) {
  return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// Removes the first character of `text`, or its first byte if that starts no valid one, and returns it.
Character take_character(std::string_view& text) {
  const auto* data = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(data, std::ssize(text), &code);
  const std::string_view bytes = text.substr(0, length > 0 ? length : 1);
  text.remove_prefix(bytes.size());
  return length > 0 ? Character{code, bytes, is_control(code)} : Character{0xDC00 + data[0], bytes, true};
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character character = take_character(text);
    for (const char byte : character.bytes)
      shown += character.needs_escape ? fmt::format("\\x{:02x}", static_cast<unsigned char>(byte))
                                      : std::string(1, byte);
  }
  return shown;
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.code == '"' || character.code == '\\') quoted += '\\';
    quoted +=
        character.needs_escape ? fmt::format("\\u{:04x}", character.code) : std::string(character.bytes);
  }
  return quoted + '"';
}

std::string csv_string(std::string_view text) {
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::size_t display_width(std::string_view text) {
  // fmt pads by display width, so the amount of padding gives that width.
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

std::string_view without_file_prefix(std::string_view message, const std::string& file) {
  return message.starts_with(file + ": ") ? message.substr(file.size() + 2) : message;
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace mien::cli
