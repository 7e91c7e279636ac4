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

/// Whether `text` is `word`, which is in lower case, but for letter case and the white space around it.
bool is_word(std::string_view text, std::string_view word);

class PropertyReader {
 public:
  /// With `unicode`, the file as a whole declared its encoding, and `text` is in UTF-8.
  PropertyReader(std::string_view text, bool unicode);

  /// Nothing at the end of the text. Blank lines are skipped.
  std::optional<Property> next();

 private:
  bool at_end() const { return ahead_.empty() && rest_.empty(); }
  bool at_fold() const { return ahead_.starts_with(' ') || ahead_.starts_with('\t'); }
  std::string_view take_line();
  std::size_t unfold_to_colon(std::string& text);
  void unfold_value(Property& property);

  std::string_view ahead_;  ///< The next line.
  std::string_view rest_;   ///< What follows it.
  int line_ = 0;            ///< Of `ahead_`.
  bool cut_ = false;        ///< Whether `rest_` begins on that line too.
  bool unicode_;
  bool version_2_ = false;
};

}  // namespace mien::media::vcard
