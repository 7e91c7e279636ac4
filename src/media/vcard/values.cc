#include "media/vcard/values.h"

#include <nettle/base64.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/charset.h"
#include "base/error.h"
#include "base/unicode.h"
#include "media/vcard/vcard.h"

namespace mien::media::vcard {
namespace {

/// Replaces `mark` and two hexadecimal digits by their byte. Any other `mark` stands for itself.
std::string from_hex_escapes(std::string_view text, char mark) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    const bool escape = text[i] == mark && i + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    bytes += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return bytes;
}

/// Padding is ignored, because programs write too little or too much of it.
std::string from_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("= \t\n") + 1);
  std::string bytes(BASE64_DECODE_LENGTH(text.size()), '\0');
  std::size_t size = 0;
  base64_decode_ctx decoder;
  base64_decode_init(&decoder);
  const bool valid = base64_decode_update(&decoder, &size, reinterpret_cast<std::uint8_t*>(bytes.data()),
                                          text.size(), text.data()) != 0;
  if (!valid || decoder.bits == 6) fail("its base64 is damaged");
  bytes.resize(size);
  return bytes;
}

/// Removes the first character of `text`, with the backslash that escapes it.
char take_unescaped(std::string_view& text, bool version_2) {
  const char first = text.front();
  text.remove_prefix(1);
  if (first != '\\' || text.empty()) return first;
  const char second = text.front();
  const bool line_end = !version_2 && (second == 'n' || second == 'N');
  if (!line_end && std::string_view("\\,;:\"").find(second) == std::string_view::npos) return first;
  text.remove_prefix(1);
  return line_end ? '\n' : second;
}

std::string decoded_text(const Property& property) {
  if (property.value.size() > kMaxVcardTextBytes)
    fail("it is longer than the limit of {} KiB", kMaxVcardTextBytes >> 10);
  std::string text = property.value;
  if (property.encoding == Encoding::kQuotedPrintable) text = from_hex_escapes(text, '=');
  if (property.encoding == Encoding::kBase64) text = from_base64(text);
  if (!property.charset.empty()) text = utf8_from(text, property.charset);
  if (characters_of(text).find(U'\uFFFD') == std::u32string::npos) return text;
  if (!property.charset.empty()) fail("it is not text in its charset, {}", property.charset);
  fail("it is not UTF-8, and names no charset; save the file as UTF-8");
}

/// Chinese, Japanese or Korean script.
bool is_east_asian(const std::string& text) {
  return std::ranges::all_of(characters_of(text), [](char32_t c) {
    return (c >= 0x3005 && c <= 0x9FFF) || (c >= 0xAC00 && c <= 0xD7A3) || (c >= 0xF900 && c <= 0xFAFF) ||
           (c >= 0x20000 && c <= 0x3FFFF);
  });
}

bool is_data_uri(std::string_view text) {
  return is_word(trim(text).substr(0, 5), "data:") || is_word(trim(text).substr(0, 6), "data\\:");
}

std::string from_data_uri(std::string_view uri) {
  const std::size_t comma = uri.find(',');
  if (comma == std::string_view::npos) fail("its data: URI has no comma");
  const std::string_view type = uri.substr(0, comma);
  const std::string data = from_hex_escapes(uri.substr(comma + 1), '%');
  return is_word(type.substr(type.find_last_of(":;") + 1), "base64") ? from_base64(data) : data;
}

}  // namespace

std::vector<std::string> split_value(const Property& property, std::string_view separators) {
  const std::string text = decoded_text(property);
  std::vector<std::string> parts(1);
  bool spaced = false;
  for (std::string_view rest = text; !rest.empty();) {
    const bool separates = separators.find(rest.front()) != std::string_view::npos;
    const char c = take_unescaped(rest, property.version_2);
    if (separates) {
      parts.emplace_back();
    } else if (static_cast<unsigned char>(c) <= ' ' || c == '\x7F') {
      spaced = true;
    } else {
      if (std::exchange(spaced, false) && !parts.back().empty()) parts.back() += ' ';
      parts.back() += c;
    }
  }
  return parts;
}

std::string display_name(const Property& property) {
  enum Part { kFamily, kGiven, kMiddle, kPrefix, kSuffix, kParts };
  std::vector<std::string> parts = split_value(property, ";");
  parts.resize(kParts);
  if (is_east_asian(parts[kFamily] + parts[kGiven])) parts[kFamily] += std::exchange(parts[kGiven], {});
  std::string name;
  for (const Part part : {kPrefix, kGiven, kMiddle, kFamily, kSuffix}) {
    // A part may be a list, such as of two middle names.
    for (const char c : ' ' + parts[part]) {
      if (c != ' ' && c != ',') {
        name += c;
      } else if (!name.ends_with(' ')) {
        name += ' ';
      }
    }
  }
  return std::string(trim(name));
}

bool is_link(const Property& photo) {
  if (is_data_uri(photo.value)) return false;
  if (photo.encoding == Encoding::kBase64) return is_word(trim(photo.value).substr(0, 4), "http");
  return photo.is_uri || photo.value.find_first_of(":.") != std::string::npos;
}

std::vector<std::uint8_t> embedded_file(const Property& photo) {
  std::string text;
  for (std::string_view rest = photo.value; !rest.empty();) text += take_unescaped(rest, false);
  if (photo.encoding == Encoding::kQuotedPrintable) text = from_hex_escapes(text, '=');
  const std::string file = is_data_uri(text) ? from_data_uri(text) : from_base64(text);
  return {file.begin(), file.end()};
}

}  // namespace mien::media::vcard
