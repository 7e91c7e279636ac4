#include "media/vcard/lines.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace mien::media::vcard {
namespace {

constexpr std::string_view kBegin = "begin:vcard";
constexpr std::string_view kEnd = "end:vcard";
constexpr std::string_view kByteOrderMark = "\uFEFF";

/// Removes and returns the text before the first `separator` outside quotes.
std::string_view take_unquoted(std::string_view& text, char separator) {
  std::size_t size = 0;
  for (bool quoted = false; size < text.size() && (quoted || text[size] != separator); ++size)
    quoted ^= text[size] == '"';
  const std::string_view part = text.substr(0, size);
  text.remove_prefix(std::min(size + 1, text.size()));
  return part;
}

std::string_view without_quotes(std::string_view text) {
  text = trim(text);
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2)
                                                                       : text;
}

/// vCard 2.1 may leave out a parameter's name, so all but CHARSET and PREF are recognised by their values.
void read_parameter(std::string_view text, Property& property) {
  const std::string_view name = text.find('=') == std::string_view::npos ? "" : take_unquoted(text, '=');
  std::string_view values = without_quotes(text);
  const auto may_be = [&](std::string_view word) { return name.empty() || is_word(name, word); };
  if (is_word(name, "charset")) {
    property.charset = values;
  } else if (is_word(name, "pref")) {
    int rank = 1;
    std::from_chars(values.data(), values.data() + values.size(), rank);
    property.preference = rank > 0 ? std::min(rank, kNotPreferred) : kNotPreferred;
  } else if (may_be("encoding") && is_word(values, "quoted-printable")) {
    property.encoding = Encoding::kQuotedPrintable;
  } else if (may_be("encoding") && (is_word(values, "base64") || is_word(values, "b"))) {
    property.encoding = Encoding::kBase64;
  } else if (may_be("value") && (is_word(values, "uri") || is_word(values, "url"))) {
    property.is_uri = true;
  } else if (may_be("type")) {
    while (!values.empty() && property.preference == kNotPreferred) {
      if (is_word(without_quotes(take_unquoted(values, ',')), "pref")) property.preference = 1;
    }
  }
}

void read_head(std::string_view head, Property& property) {
  std::string_view name = trim(take_unquoted(head, ';'));
  name.remove_prefix(name.rfind('.') + 1);
  property.name = lower_case(std::string(name));
  while (!head.empty()) read_parameter(take_unquoted(head, ';'), property);
}

/// Removes a soft line break, if the value's last line, which starts at `start`, ends in one.
bool take_soft_break(std::string& value, std::size_t start) {
  const std::size_t last = std::string_view(value).substr(start).find_last_not_of(" \t");
  if (last == std::string_view::npos || value[start + last] != '=') return false;
  value.resize(start + last);
  return true;
}

}  // namespace

std::string_view trim(std::string_view text) { return trimmed(text, " \t"); }

bool is_word(std::string_view text, std::string_view word) {
  text = trim(text);
  return text.size() == word.size() && lower_case(std::string(text)) == word;
}

PropertyReader::PropertyReader(std::string_view text, bool unicode) : rest_(text), unicode_(unicode) {
  take_line();
}

std::string_view PropertyReader::take_line() {
  const std::string_view taken = next_line_;
  if (!std::exchange(line_was_split_, false)) ++line_;
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  const std::string_view start = rest_;
  next_line_ = {start.begin(), std::ranges::find_if(start, [](char c) { return c == '\r' || c == '\n'; })};
  rest_.remove_prefix(next_line_.size());
  // CR CR LF is what a CRLF becomes when Windows converts it again.
  for (const std::string_view end : {"\r\r\n", "\r\n", "\n", "\r"}) {
    if (!rest_.starts_with(end)) continue;
    rest_.remove_prefix(end.size());
    break;
  }

  // Where files were joined and the first lacked a last line end, a card begins within a line.
  const std::size_t before = next_line_.size() - std::min(next_line_.size(), kBegin.size());
  if (before > 0 && is_word(next_line_.substr(before), kBegin) &&
      (is_word(next_line_.substr(0, kEnd.size()), kEnd) || is_word(rest_.substr(0, 8), "version:"))) {
    next_line_ = start.substr(0, before);
    if (next_line_.ends_with(kByteOrderMark)) next_line_.remove_suffix(kByteOrderMark.size());
    rest_ = start.substr(before);
    line_was_split_ = true;
  }
  return taken;
}

/// Appends continuation lines to `text` until it has a colon outside quotes. Returns its position, or npos.
std::size_t PropertyReader::unfold_to_colon(std::string& text) {
  bool quoted = false;
  for (std::size_t i = 0;; ++i) {
    while (i == text.size() && at_fold()) text += take_line().substr(1);
    if (i == text.size()) return std::string::npos;
    if (text[i] == ':' && !quoted) return i;
    quoted ^= text[i] == '"';
  }
}

void PropertyReader::unfold_value(Property& property) {
  std::string& value = property.value;
  for (std::size_t start = 0;;) {
    const bool soft = property.encoding == Encoding::kQuotedPrintable && take_soft_break(value, start);
    if (at_end() || (!at_fold() && (is_word(next_line_, kBegin) || is_word(next_line_, kEnd)))) return;
    start = value.size();
    if (soft || (property.encoding == Encoding::kBase64 && next_line_.find(':') == std::string_view::npos)) {
      value += take_line();
    } else if (at_fold()) {
      // 2.1 folds at white space, and keeps it. Later versions fold anywhere, as some writers of 2.1 do.
      const bool in_character = next_line_.size() > 1 && (next_line_[1] & 0xC0) == 0x80;
      value += take_line().substr(version_2_ && !in_character ? 0 : 1);
    } else {
      return;
    }
  }
}

std::optional<Property> PropertyReader::next() {
  while (!at_end() && trim(next_line_).empty()) take_line();
  if (at_end()) return std::nullopt;

  Property property{.line = line_, .version_2 = version_2_};
  std::string text(take_line());
  const std::size_t colon = unfold_to_colon(text);
  if (colon == std::string::npos) return property;
  read_head(std::string_view(text).substr(0, colon), property);
  // An editor that saved the file as Unicode left each CHARSET as it was.
  if (unicode_ && property.encoding == Encoding::kNone) property.charset.clear();
  property.value = std::move(text.erase(0, colon + 1));
  if (property.name != "end") unfold_value(property);
  if (property.name == "version") version_2_ = trim(property.value).starts_with('2');
  return property;
}

}  // namespace mien::media::vcard
