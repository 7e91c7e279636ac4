#pragma once

#include <string>
#include <vector>

namespace mien::cli {

struct CsvRecord {
  int line = 0;  ///< Where it starts, from 1.
  std::vector<std::string> fields;
};

/// The records of a file as people and spreadsheets write it: in UTF-8 or UTF-16, with any line ending,
/// parted by commas, semicolons, tabs or bars. Fields are trimmed, and empty records left out. Errors name
/// the file.
std::vector<CsvRecord> read_csv(const std::string& path);

}  // namespace mien::cli
