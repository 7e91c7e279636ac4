#pragma once

// Decodes the values of vCard properties. A damaged value throws; the caller adds the file and line.

#include <cstdint>
#include <string>
#include <vector>

#include "media/vcard/lines.h"

namespace mien::media::vcard {

/// The value's parts between unescaped `separators`: in UTF-8, each on one line, with single spaces.
std::vector<std::string> split_value(const Property& property, std::string_view separators = "");

/// The parts of an N property in spoken order, as in "Dr. Ada King".
std::string display_name(const Property& property);

/// True if a PHOTO is a link to a picture, not an embedded one.
bool is_link(const Property& photo);

/// The picture file that a PHOTO embeds.
std::vector<std::uint8_t> embedded_file(const Property& photo);

}  // namespace mien::media::vcard
