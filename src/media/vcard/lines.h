#pragma once

// The syntax of a vCard file: lines, their continuations, and parameters.

#include <optional>
#include <string>
#include <string_view>

namespace mien::media::vcard {

enum class Encoding { kNone, kQuotedPrintable, kBase64 };

inline constexpr int kNotPreferred = 101;

struct Property {
  int line = 0;
  std::string name;   ///< In lower case, without its group; empty for a line that is no property.
  std::string value;  ///< Unfolded, but not decoded.
  std::string charset;
  Encoding encoding = Encoding::kNone;
  int preference = kNotPreferred;  ///< 1 is the most preferred.
  bool is_uri = false;
  bool version_2 = false;
};

std::string_view trim(std::string_view text);

/// True if `text` equals `word`, ignoring case and surrounding white space. `word` must be in lower case.
bool is_word(std::string_view text, std::string_view word);

class PropertyReader {
 public:
  /// With `unicode`, the file as a whole declared its encoding, and `text` is in UTF-8.
  PropertyReader(std::string_view text, bool unicode);

  /// Returns nothing at the end of the text. Blank lines are skipped.
  std::optional<Property> next();

 private:
  bool at_end() const { return next_line_.empty() && rest_.empty(); }
  bool at_fold() const { return next_line_.starts_with(' ') || next_line_.starts_with('\t'); }
  std::string_view take_line();
  std::size_t unfold_to_colon(std::string& text);
  void unfold_value(Property& property);

  std::string_view next_line_;
  std::string_view rest_;        ///< The text after `next_line_`.
  int line_ = 0;                 ///< The number of `next_line_`.
  bool line_was_split_ = false;  ///< True if `rest_` starts in the middle of that line.
  bool unicode_;
  bool version_2_ = false;
};

}  // namespace mien::media::vcard
