#pragma once

#include "store/listing.h"

namespace mien::collection {

/// A page of HTML that needs no other file and runs no script.
std::string contact_sheet(store::sqlite::Database& database, std::string_view title,
                          std::span<const store::ListedPhoto> photos);

}  // namespace mien::collection
