#pragma once

#include <string>
#include <string_view>

namespace mien {

/// `text` in UTF-8, with U+FFFD for what is no character of `charset`. Throws if the charset is unknown.
std::string utf8_from(std::string_view text, std::string_view charset);

}  // namespace mien
