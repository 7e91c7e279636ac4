#include "csv_reader.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <utility>

#include "fail.h"
#include "text.h"

namespace mien::cli {
namespace {

std::string read_text(const std::string& path) {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 20;
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("{}: the file cannot be opened ({})", path, last_cause());
  std::string text;
  std::string block(1 << 16, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    text.append(block, 0, file.gcount());
    if (text.size() > kMaxBytes)
      fail("{}: the file is larger than the limit of {} MiB", path, kMaxBytes >> 20);
  }
  if (file.bad()) fail("{}: the file cannot be read ({})", path, last_cause());
  return text;
}

std::string from_utf16(std::string text, const std::string& path) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail("{}: save the file as UTF-8", path);
  std::string result(2 * text.size(), '\0');
  char* from = text.data();
  char* to = result.data();
  std::size_t left = text.size();
  std::size_t room = result.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  if (left > 0) fail("{}: the file is damaged UTF-16", path);
  result.resize(result.size() - room);
  return result;
}

struct Parse {
  std::vector<CsvRecord> records;
  int open_quote = 0;  ///< The line of a record whose quotation never ends.
};

Parse parse(std::string_view text, char separator, const std::string& path) {
  constexpr std::size_t kMaxFields = 10'000'000;
  Parse result;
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
    if (++fields > kMaxFields) fail("{}: the file has more than the limit of {} fields", path, kMaxFields);
    record.fields.push_back(trimmed(std::exchange(field, {})));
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

std::vector<CsvRecord> read_csv(const std::string& path) {
  std::string text = read_text(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(std::move(text), path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.ends_with('\x1A')) text.pop_back();  // The end mark of DOS.
  if (text.find('\0') != std::string::npos) fail("{}: this is neither a folder nor CSV text", path);

  // The separator is the one that parts the most records. Commas come last, since names hold them most often.
  Parse best;
  std::ptrdiff_t most = -1;
  for (const char separator : {'\t', ';', '|', ','}) {
    Parse candidate = parse(text, separator, path);
    const std::ptrdiff_t parted = std::ranges::count_if(
        candidate.records, [](const CsvRecord& record) { return record.fields.size() > 1; });
    if (parted <= most) continue;
    most = parted;
    best = std::move(candidate);
  }
  if (best.open_quote > 0) fail("{}: line {} opens a quotation that never ends", path, best.open_quote);
  return std::move(best.records);
}

}  // namespace mien::cli
