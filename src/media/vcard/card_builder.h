#pragma once

#include <map>

#include "media/vcard/lines.h"
#include "media/vcard/vcard.h"

namespace mien::media::vcard {

/// Builds one card from its properties. If a property is repeated, it keeps the most preferred one.
class CardBuilder {
 public:
  explicit CardBuilder(int line) : card_{.line = line} {}

  void add(Property property);

  /// Only the first error is reported. A card with an error keeps its name, but not its photo.
  void set_error(std::string_view cause);

  /// Can be called once.
  Card finish();

 private:
  template <typename Field, typename Decode>
  void fill(Field& field, const std::string& name, const Decode& decode);

  Card card_;
  std::map<std::string, Property> properties_;
  bool in_free_text_ = false;
};

}  // namespace mien::media::vcard
