#pragma once

#include "gallery/listing.h"

namespace mien::collection {

/// A page of HTML that needs no other file and runs no script.
std::string contact_sheet(gallery::sqlite::Database& database, std::string_view title,
                          std::span<const gallery::ListedPhoto> photos);

}  // namespace mien::collection
