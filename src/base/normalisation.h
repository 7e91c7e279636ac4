#pragma once

// Forms of UTF-8 text for comparing it. Text that is not UTF-8 stays as it is.

#include <string>
#include <string_view>

namespace mien {

std::string composed(std::string_view text);     ///< NFC.
std::string decomposed(std::string_view text);   ///< NFD, as macOS writes file names.
std::string case_folded(std::string_view text);  ///< In NFC too.
/// Case-folded, and without accents.
std::string unaccented(std::string_view text);

}  // namespace mien
