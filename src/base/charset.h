#pragma once

#include <string>
#include <string_view>

namespace mien {

/// Converts `text` from `charset` to UTF-8. Invalid bytes become U+FFFD. Throws if the charset is unknown.
std::string utf8_from(std::string_view text, std::string_view charset);

struct DecodedText {
  std::string text;         ///< Without a byte order mark.
  bool is_unicode = false;  ///< True if the file was UTF-16, or had UTF-8's byte order mark.
  bool is_damaged = false;  ///< True if some bytes were invalid UTF-16, and became U+FFFD.
};

/// The text of a file. UTF-16 is converted to UTF-8, and any other bytes are returned unchanged.
/// UTF-16 is recognised by its byte order mark. For a format that always starts with two ASCII characters,
/// set `starts_with_ascii`: a null byte among the first two then means UTF-16 as well.
DecodedText decode_text(std::string_view bytes, bool starts_with_ascii = false);

}  // namespace mien
