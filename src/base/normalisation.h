#pragma once

// Unicode normalisation, for comparing text. Text that is not UTF-8 is returned unchanged.

#include <string>
#include <string_view>

namespace mien {

std::string composed(std::string_view text);     ///< NFC.
std::string decomposed(std::string_view text);   ///< NFD, as macOS writes file names.
std::string case_folded(std::string_view text);  ///< Case-folded, in NFC.
/// Case-folded, and without accents.
std::string unaccented(std::string_view text);

}  // namespace mien
