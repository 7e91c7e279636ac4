#include <fmt/ranges.h>

#include <charconv>

#include "base/error.h"
#include "store/corrections.h"
#include "store/enrollment.h"
#include "store/groups.h"
#include "store/name_lookup.h"
#include "store/sqlite.h"

namespace mien::store {
namespace {

using sqlite::Database;

Subject subject_numbered(Database& database, Id number) {
  if (database.integer("SELECT 1 FROM people WHERE id = ?", number) != 0) return {.person = number};
  const Id group = latest_group(database, number);
  if (group == 0) fail(kNotFound, "there is no person or group {}", number);
  const Id person = database.integer("SELECT person FROM face_groups WHERE id = ?", group);
  // Whoever has an old number in mind does not mean to change a person.
  if (group != number && person != 0)
    fail(kConflict, "group {} has joined group {}, which has a name", number, group);
  return {person, group};
}

}  // namespace

std::vector<Subject> find_subjects(Database& database, std::string_view who) {
  const std::string text = checked_name(who);
  const std::string_view digits = std::string_view(text).substr(text.starts_with('#') ? 1 : 0);
  Id number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const bool is_number = error == std::errc() && end == digits.data() + digits.size();

  std::vector<Subject> subjects;
  for (const Id person : people_named(database, text)) {
    if (is_number && text.starts_with('#') && person != number)
      fail("{} is a number, and also the name of person {}. Give a number without #.", text, person);
    subjects.push_back({.person = person});
  }
  if (subjects.empty() && !is_number)
    fail(kNotFound, "no one is named {}{}", text, suggestion_for(read_names(database), text));
  if (subjects.empty()) subjects.push_back(subject_numbered(database, number));
  return subjects;
}

Subject find_subject(Database& database, std::string_view who) {
  const std::vector<Subject> subjects = find_subjects(database, who);
  if (subjects.size() == 1) return subjects[0];
  std::vector<Id> numbers;
  for (const Subject& subject : subjects) numbers.push_back(subject.person);
  fail(kConflict, "{} people are named {}. Give the number of one: {}.", subjects.size(), who,
       fmt::join(numbers, ", "));
}

}  // namespace mien::store
