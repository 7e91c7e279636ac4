#include "api/train/csv_reader.h"

#include <algorithm>
#include <utility>

#include "base/charset.h"
#include "base/error.h"
#include "base/text.h"

namespace mien::engine {
namespace {

struct CsvSplit {
  std::vector<CsvRecord> records;
  int open_quote = 0;  ///< The line of a record whose quotation never ends.
};

CsvSplit split_records(std::string_view text, char separator) {
  constexpr std::size_t kMaxFields = 10'000'000;
  CsvSplit result;
  int line = 1;
  CsvRecord record = {line};
  std::string field;
  bool quoted = false;
  std::size_t blanks = 0;  // How much of the field's start is known to be white space.
  std::size_t fields = 0;
  const auto is_blank = [&] {
    blanks = std::min(field.find_first_not_of(" \t\n\v\f\r", blanks), field.size());
    return blanks == field.size();
  };
  const auto end_field = [&] {
    if (++fields > kMaxFields) fail("the file has more than the limit of {} fields", kMaxFields);
    record.fields.emplace_back(trimmed(field));
    field.clear();
    blanks = 0;
  };
  const auto end_record = [&] {
    end_field();
    while (!record.fields.empty() && record.fields.back().empty()) record.fields.pop_back();
    if (!record.fields.empty()) result.records.push_back(std::move(record));
    record = {line};
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    const bool ends_line = c == '\n' || (c == '\r' && next != '\n');
    if (ends_line) ++line;
    if (c == '"' && quoted && next == '"') {
      field += text[++i];
    } else if (c == '"' && (quoted || is_blank())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      end_field();
    } else if (ends_line && !quoted) {
      end_record();
    } else {
      field += c;
    }
  }
  if (quoted) result.open_quote = record.line;
  end_record();
  return result;
}

}  // namespace

std::vector<CsvRecord> parse_csv(std::string_view bytes) {
  DecodedText decoded = decode_text(bytes);
  if (decoded.is_damaged) fail("the file is damaged UTF-16");
  std::string& text = decoded.text;
  if (text.ends_with('\x1A')) text.pop_back();  // DOS's end-of-file mark.
  if (text.find('\0') != std::string::npos) fail("this is neither a folder nor CSV text");

  // Use the separator that splits the most records. Commas lose a tie, because names often contain them.
  CsvSplit best;
  std::ptrdiff_t most = -1;
  for (const char separator : {'\t', ';', '|', ','}) {
    CsvSplit candidate = split_records(text, separator);
    const std::ptrdiff_t split = std::ranges::count_if(
        candidate.records, [](const CsvRecord& record) { return record.fields.size() > 1; });
    if (split <= most) continue;
    most = split;
    best = std::move(candidate);
  }
  if (best.open_quote > 0) fail("line {} opens a quotation that never ends", best.open_quote);
  return std::move(best.records);
}

}  // namespace mien::engine
