#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mien::engine {

struct CsvRecord {
  int line = 0;  ///< The line that it starts on, counted from 1.
  std::vector<std::string> fields;
};

/// Parses CSV as people and spreadsheets write it: in UTF-8 or UTF-16, with any line ending, and separated by
/// commas, semicolons, tabs or bars. Fields are trimmed, and empty records are left out. The caller adds the
/// file's name to errors.
std::vector<CsvRecord> parse_csv(std::string_view bytes);

}  // namespace mien::engine
