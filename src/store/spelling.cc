#include "store/spelling.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace mien::store {
namespace {

/// Levenshtein's, in bytes.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= b.size(); ++i) {
      const std::size_t cost =
          std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], cost);
    }
  }
  return row.back();
}

/// To the whole name, or to one of its words.
std::size_t distance_to_name(std::string_view typed, std::string_view name) {
  std::size_t least = edit_distance(typed, name);
  for (std::size_t start = 0, end = 0; start < name.size(); start = end + 1) {
    end = std::min(name.find_first_of(" _", start), name.size());
    least = std::min(least, edit_distance(typed, name.substr(start, end - start)));
  }
  return least;
}

constexpr std::size_t kMaxNameBytes = 1000;

/// Replaces no-break spaces and drops zero-width ones. They come with names pasted from web pages and
/// spreadsheets, and would make one person's name look like two different names.
std::string with_plain_spaces(std::string_view text) {
  using Replacement = std::pair<std::string_view, std::string_view>;
  constexpr Replacement kReplacements[] = {
      {"\u00A0", " "}, {"\u2007", " "}, {"\u202F", " "}, {"\u200B", ""}, {"\uFEFF", ""}};
  std::string plain;
  while (!text.empty()) {
    Replacement next = {text.substr(0, 1), text.substr(0, 1)};
    for (const Replacement& replacement : kReplacements) {
      if (text.starts_with(replacement.first)) next = replacement;
    }
    plain += next.second;
    text.remove_prefix(next.first.size());
  }
  return plain;
}

}  // namespace

std::vector<Id> people_spelt(std::span<const NamedPerson> people, std::string_view name,
                             Spellings spellings) {
  const auto equal_in = [&](std::string (*form)(std::string_view)) {
    const std::string wanted = form(name);
    std::vector<Id> found;
    for (const NamedPerson& person : people) {
      if (form(person.name) == wanted) found.push_back(person.id);
    }
    return found;
  };
  std::vector<Id> found;
  if (spellings == Spellings::kClosest) {
    found = equal_in([](std::string_view text) { return std::string(text); });
    if (found.empty()) found = equal_in(composed);
  }
  return found.empty() ? equal_in(case_folded) : found;
}

std::string suggestion_for(std::span<const NamedPerson> people, std::string_view name) {
  constexpr std::size_t kMostSuggestions = 3;
  const std::string typed = unaccented(name);
  std::size_t least = std::min<std::size_t>((typed.size() + 2) / 3, 3);
  std::set<std::string_view> nearest;
  for (const NamedPerson& person : people) {
    const std::size_t distance = distance_to_name(typed, unaccented(person.name));
    if (distance < least) nearest.clear();
    least = std::min(least, distance);
    if (distance == least && distance < typed.size() && nearest.size() < kMostSuggestions)
      nearest.insert(person.name);
  }
  return nearest.empty() ? "" : fmt::format(". Did you mean {}?", fmt::join(nearest, " or "));
}

std::string checked_name(std::string_view name) {
  const std::string plain = with_plain_spaces(name);
  name = trimmed(plain);
  if (name.empty()) fail("the name is empty");
  if (name.size() > kMaxNameBytes)
    fail("the name is too long ({} bytes; the limit is {})", name.size(), kMaxNameBytes);
  if (has_control_character(name)) fail("the name holds a control character");
  return std::string(name);
}

}  // namespace mien::store
