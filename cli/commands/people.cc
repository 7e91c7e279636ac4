#include <algorithm>
#include <array>
#include <charconv>

#include "commands/commands.h"
#include "fail.h"
#include "manual.h"
#include "mien/collection.h"
#include "output/table.h"
#include "text.h"

namespace mien::cli {
namespace {

using Operands = std::span<const std::string>;

std::int64_t parse_id(std::string_view text, std::string_view what) {
  const std::string_view digits = text.substr(text.starts_with('#') ? 1 : 0);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size())
    fail("'{}' is not the number of a {}", text, what);
  return number;
}

Listing listing_of(const std::vector<Someone>& people) {
  const bool contacts =
      std::ranges::any_of(people, [](const Someone& someone) { return !someone.email.empty(); });
  Listing listing{
      {{"person"}, {"group"}, {"faces"}, {"name"}, {"groups", false}, {"uid", false}, {"email", contacts}}};
  for (const Someone& someone : people) {
    listing.rows.push_back({Value::id_or_null(someone.person),
                            Value::id_or_null(someone.groups.empty() ? 0 : someone.groups[0]),
                            Value::integer(static_cast<std::int64_t>(someone.faces)),
                            Value::text_or_null(someone.name), Value::array(someone.groups, Value::integer),
                            Value::text_or_null(someone.uid), Value::text_or_null(someone.email)});
  }
  return listing;
}

Listing detach_faces(Collection& collection, Operands operands) {
  std::vector<std::int64_t> faces;
  for (const std::string& operand : operands) faces.push_back(parse_id(operand, "face"));
  const std::vector<std::int64_t> groups = collection.detach(faces);
  Listing listing{{{"id"}, {"group"}}};
  for (std::size_t i = 0; i < faces.size(); ++i)
    listing.rows.push_back({Value::integer(faces[i]), Value::integer(groups[i])});
  return listing;
}

struct Action {
  std::string_view name;
  std::string_view usage;
  Listing (*run)(Collection&, Operands);
};

constexpr std::array<Action, 5> kActions = {{
    {"name", "GROUP NAME",
     [](Collection& collection, Operands words) {
       return listing_of({collection.name(parse_id(words[0], "group"), words[1])});
     }},
    {"rename", "WHO NAME",
     [](Collection& collection, Operands words) {
       return listing_of({collection.rename(words[0], words[1])});
     }},
    {"merge", "WHO WHO...",
     [](Collection& collection, Operands words) { return listing_of({collection.merge(words)}); }},
    {"detach", "FACE...", detach_faces},
    {"forget", "WHO",
     [](Collection& collection, Operands words) {
       return Listing{{{"erased"}},
                      {{Value::integer(static_cast<std::int64_t>(collection.forget(words[0])))}}};
     }},
}};

void list_everyone(const Options& options, Console& console) {
  std::vector<Someone> people = Collection::open(options.operands[0], options.engine).people();
  const auto is_unnamed_single = [](const Someone& someone) {
    return someone.person == 0 && someone.faces == 1;
  };
  const bool hides_singles =
      options.format == Format::kTable && !std::ranges::all_of(people, is_unnamed_single);
  const std::size_t left_out = hides_singles ? std::erase_if(people, is_unnamed_single) : 0;
  print_listing(listing_of(people), options.format, console);
  if (left_out > 0)
    console.notice(fmt::format("--json and --csv also list {}",
                               counted(left_out, "group of one face", "groups of one face")));
}

}  // namespace

Status people(const Options& options, Console& console) {
  if (options.operands.size() == 1) {
    list_everyone(options, console);
    return Status::kAllDone;
  }
  const auto* const action = std::ranges::find(kActions, options.operands[1], &Action::name);
  if (action == kActions.end())
    fail("there is no action '{}'; choose name, rename, merge, detach or forget", options.operands[1]);
  const Operands operands = Operands(options.operands).subspan(2);
  check_operand_count(operands.size(), action->usage,
                      fmt::format("mien people GALLERY {} {}", action->name, action->usage));
  Collection collection = Collection::open(options.operands[0], options.engine);
  print_listing(action->run(collection, operands), options.format, console);
  return Status::kAllDone;
}

}  // namespace mien::cli
