#include "output/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "text.h"

namespace mien::cli {
namespace {

std::string as_json(const Listing& listing) {
  std::string text;
  for (const std::vector<Value>& row : listing.rows) {
    Members object;
    for (std::size_t i = 0; i < row.size(); ++i) object.emplace_back(listing.columns[i].key, row[i]);
    text += json_line(object);
  }
  return text;
}

std::string as_csv(const Listing& listing, const Console& console) {
  std::string text;
  for (const Column& column : listing.columns)
    text += fmt::format("{}{}", text.empty() ? "" : ",", column.key);
  text += "\r\n";
  for (const std::vector<Value>& row : listing.rows) text += csv_row(row, console);
  return text;
}

std::string as_table(const Listing& listing) {
  std::vector<std::string> lines(1 + listing.rows.size());
  std::size_t start = 0;  // Where the next column begins.
  for (std::size_t i = 0; i < listing.columns.size(); ++i) {
    if (!listing.columns[i].in_table) continue;
    std::size_t end = start;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line].append(start - display_width(lines[line]), ' ');
      lines[line] += line == 0 ? std::string(listing.columns[i].key) : listing.rows[line - 1][i].table_cell();
      end = std::max(end, display_width(lines[line]));
    }
    start = end + 2;
  }
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

}  // namespace

void print_listing(const Listing& listing, Format format, Console& console) {
  switch (format) {
    case Format::kTable: return console.print(as_table(listing));
    case Format::kJson: return console.print(as_json(listing));
    case Format::kCsv: return console.print(as_csv(listing, console));
  }
}

std::string csv_row(std::span<const Value> values, const Console& console) {
  std::string text;
  for (const Value& value : values) {
    if (&value != values.data()) text += ',';
    text += value.csv(console.prints_to_terminal());
  }
  return text + "\r\n";
}

}  // namespace mien::cli
