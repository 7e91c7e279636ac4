#pragma once

#include <bitset>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mien::media {

inline constexpr std::string_view kFontAdvice =
    "To draw labels, run: apt-get install libfontconfig1 libfreetype6 fonts-dejavu-core "
    "(and fonts-noto-cjk for Chinese, Japanese or Korean names).";

struct Font {
  static constexpr char32_t kPage = 256;

  std::string file;
  int index = 0;                                    ///< The typeface's index within the file.
  std::map<char32_t, std::bitset<kPage>> coverage;  ///< Keyed by the first character of each page.

  bool has(char32_t character) const;
};

/// The system's sans-serif outline font, then those that add characters to it, in order of preference.
/// Throws if there is none.
std::vector<Font> find_system_fonts();

}  // namespace mien::media
