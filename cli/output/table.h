#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "console.h"
#include "options.h"
#include "output/value.h"

namespace mien::cli {

struct Column {
  std::string_view key;
  bool in_table = true;  ///< False for details that only JSON and CSV have.
};

/// A few flat records, printed all at once.
struct Listing {
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows;
};

void print_listing(const Listing& listing, Format format, Console& console);

/// One CSV record, with its line ending.
std::string csv_row(std::span<const Value> values, const Console& console);

}  // namespace mien::cli
