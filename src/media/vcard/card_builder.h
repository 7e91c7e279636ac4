#pragma once

#include <map>

#include "media/vcard/lines.h"
#include "media/vcard/vcard.h"

namespace mien::media::vcard {

/// A card that is being read. It keeps the most preferred property of each kind that it uses.
class CardBuilder {
 public:
  explicit CardBuilder(int line) : card_{.line = line} {}

  void add(Property property);

  /// The first cause is the one that is told. A spoilt card keeps its name, but not its photo.
  void spoil(std::string_view cause);

  /// Can be called once.
  Card finish();

 private:
  template <typename Field, typename Decode>
  void fill(Field& field, const std::string& name, const Decode& decode);

  Card card_;
  std::map<std::string, Property> kept_;
  bool in_free_text_ = false;
};

}  // namespace mien::media::vcard
