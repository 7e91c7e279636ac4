#pragma once

// Which names are valid, and which people a typed name means.

#include <span>
#include <string>
#include <vector>

#include "store/gallery_file.h"

namespace mien::store {

enum class Spellings {
  kClosest,  ///< The same bytes; or else the same text in NFC; or else the same but for case.
  kAll,      ///< All three.
};

std::vector<Id> people_spelt(std::span<const NamedPerson> people, std::string_view name, Spellings spellings);

/// Text to end a message with, such as ". Did you mean Ada Lovelace?"; empty if no name comes close.
std::string suggestion_for(std::span<const NamedPerson> people, std::string_view name);

/// `name` without surrounding white space. Throws if it is empty, too long or holds control characters.
std::string checked_name(std::string_view name);

}  // namespace mien::store
