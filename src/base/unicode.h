#pragma once

#include <string>
#include <string_view>

namespace mien {

/// The characters to draw for UTF-8 text. A byte that is not UTF-8 becomes U+FFFD, and Korean letters are
/// joined into syllables, since macOS writes them apart in folder names.
std::u32string characters_of(std::string_view text);

/// With U+FFFD for bytes that are not UTF-8 and for control characters, other than tabs and line ends. Any
/// such text can stand in XML.
std::string printable(std::string_view text);

}  // namespace mien
