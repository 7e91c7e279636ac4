#pragma once

// What a vCard property's value means. Each function throws, with the cause alone, if it is damaged.

#include <cstdint>
#include <string>
#include <vector>

#include "media/vcard/lines.h"

namespace mien::media::vcard {

/// The value's parts between unescaped `separators`: in UTF-8, each on one line, with single spaces.
std::vector<std::string> parts_of(const Property& property, std::string_view separators = "");

/// An N, in the order in which it is spoken.
std::string spoken_name(const Property& property);

/// Whether a PHOTO only says where the picture is.
bool is_link(const Property& photo);

/// The picture file that a PHOTO embeds.
std::vector<std::uint8_t> embedded_file(const Property& photo);

}  // namespace mien::media::vcard
