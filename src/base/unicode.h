#pragma once

#include <string>
#include <string_view>

namespace mien {

bool is_utf8(std::string_view text);

/// The code points of UTF-8 text. A byte that is not UTF-8 becomes U+FFFD. Accents and Korean letters are
/// composed as in NFC, because macOS stores file names decomposed.
std::u32string characters_of(std::string_view text);

/// True if the text has a C0 or C1 control character, or DEL. Terminals obey all of them.
bool has_control_character(std::string_view text);

/// A copy that is valid in XML: U+FFFD replaces bytes that are not UTF-8, U+FFFE, U+FFFF, and control
/// characters other than tabs and line ends.
std::string printable(std::string_view text);

// Normalisation, for comparing text. Text that is not UTF-8 is returned unchanged.

std::string composed(std::string_view text);     ///< NFC.
std::string decomposed(std::string_view text);   ///< NFD, as macOS writes file names.
std::string case_folded(std::string_view text);  ///< Case-folded, in NFC.
/// Case-folded, and without accents.
std::string unaccented(std::string_view text);

}  // namespace mien
