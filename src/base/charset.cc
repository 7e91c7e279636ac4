#include "base/charset.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace mien {
namespace {

/// Windows programs write these labels for text that is really in a larger Windows code page.
std::string iconv_name(const std::string& label) {
  if (label == "ks_c_5601-1987" || label == "euc-kr") return "cp949";
  if (label == "shift_jis") return "cp932";
  if (label == "gb2312") return "gb18030";
  if (label == "iso-8859-1") return "cp1252";
  return label;
}

DecodedText convert_to_utf8(std::string_view text, std::string_view charset) {
  const std::string name = iconv_name(lower_case(std::string(charset)));
  // iconv would read other characters as options, and an empty name as the locale's charset.
  if (name.empty() || name.size() > 40 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos) {
    fail("the charset's name is damaged");
  }
  iconv_t opened = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) fail("the charset {} is unknown", charset);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  const std::size_t unit = name.starts_with("utf-16") ? 2 : 1;
  DecodedText result;
  char* from = const_cast<char*>(text.data());
  std::size_t left = text.size();
  for (bool done = false; !done;) {
    done = left == 0;  // A last call flushes a letter that was waiting for an accent.
    std::array<char, 1 << 14> block;
    char* to = block.data();
    std::size_t room = block.size();
    const bool stopped = iconv(converter.get(), done ? nullptr : &from, &left, &to, &room) == SIZE_MAX;
    const bool damaged = stopped && errno != E2BIG;
    result.text.append(block.data(), to);
    if (!damaged) continue;
    result.text += "\uFFFD";
    result.is_damaged = true;
    from += std::min(unit, left);
    left -= std::min(unit, left);
  }
  return result;
}

}  // namespace

std::string utf8_from(std::string_view text, std::string_view charset) {
  return convert_to_utf8(text, charset).text;
}

DecodedText decode_text(std::string_view bytes, bool starts_with_ascii) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  const auto is_null = [&](std::size_t i) {
    return starts_with_ascii && bytes.size() >= 2 && bytes[i] == '\0';
  };
  const bool little_endian = bytes.starts_with("\xFF\xFE") || is_null(1);
  const bool is_utf16 = little_endian || bytes.starts_with("\xFE\xFF") || is_null(0);
  DecodedText decoded = is_utf16 ? convert_to_utf8(bytes, little_endian ? "UTF-16LE" : "UTF-16BE")
                                 : DecodedText{std::string(bytes)};
  const bool has_mark = decoded.text.starts_with(kByteOrderMark);
  if (has_mark) decoded.text.erase(0, kByteOrderMark.size());
  decoded.is_unicode = is_utf16 || has_mark;
  return decoded;
}

}  // namespace mien
