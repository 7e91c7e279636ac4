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

/// Windows writes these labels, and means its own larger code pages.
std::string iconv_name(const std::string& label) {
  if (label == "ks_c_5601-1987" || label == "euc-kr") return "cp949";
  if (label == "shift_jis") return "cp932";
  if (label == "gb2312") return "gb18030";
  if (label == "iso-8859-1") return "cp1252";
  return label;
}

}  // namespace

std::string utf8_from(std::string_view text, std::string_view charset) {
  const std::string name = iconv_name(lower_case(std::string(charset)));
  // Other characters would be options to iconv, and an empty name the locale's charset.
  if (name.empty() || name.size() > 40 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos) {
    fail("the charset's name is damaged");
  }
  iconv_t opened = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) fail("the charset {} is unknown", charset);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  const std::size_t unit = name.starts_with("utf-16") ? 2 : 1;
  std::string result;
  char* from = const_cast<char*>(text.data());
  std::size_t left = text.size();
  for (bool done = false; !done;) {
    done = left == 0;  // A last call flushes a letter that was waiting for an accent.
    std::array<char, 1 << 14> block;
    char* to = block.data();
    std::size_t room = block.size();
    const bool stopped = iconv(converter.get(), done ? nullptr : &from, &left, &to, &room) == SIZE_MAX;
    const bool damaged = stopped && errno != E2BIG;
    result.append(block.data(), to);
    if (!damaged) continue;
    result += "\uFFFD";
    from += std::min(unit, left);
    left -= std::min(unit, left);
  }
  return result;
}

}  // namespace mien
