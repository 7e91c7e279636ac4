#include <algorithm>
#include <array>
#include <charconv>

#include "commands/commands.h"
#include "fail.h"
#include "flag_values.h"
#include "manual.h"
#include "mien/collection.h"
#include "output/face_values.h"
#include "output/table.h"
#include "output/writer.h"
#include "text.h"

namespace mien::cli {
namespace {

using Operands = std::span<const std::string>;

std::int64_t parse_id(std::string_view text, std::string_view what) {
  const std::string prefix = fmt::format("{}:", what);
  const std::string_view digits = text.substr(text.starts_with('#')      ? 1
                                              : text.starts_with(prefix) ? prefix.size()
                                                                         : 0);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size())
    fail("'{}' is not the number of a {}", text, what);
  return number;
}

std::vector<std::int64_t> parse_faces(Operands words) {
  std::vector<std::int64_t> faces;
  for (const std::string& word : words) faces.push_back(parse_id(word, "face"));
  return faces;
}

Listing listing_of(const std::vector<Someone>& people) {
  const bool contacts =
      std::ranges::any_of(people, [](const Someone& someone) { return !someone.email.empty(); });
  Listing listing{
      {{"person"}, {"group"}, {"faces"}, {"name"}, {"groups", false}, {"uid", false}, {"email", contacts}}};
  for (const Someone& someone : people) {
    std::vector<Value>& row = listing.rows.emplace_back();
    for (auto& [key, value] : someone_members(someone)) row.push_back(std::move(value));
  }
  return listing;
}

/// Runs one action. A correction also says whom it touched, so that a wrong number shows at once.
class Actions {
 public:
  Actions(const Options& options, Console& console)
      : options_(options),
        console_(console),
        collection_(Collection::open(options.operands[0], options.engine)) {}

  Listing name(Operands words) {
    std::int64_t group = 0;
    if (words[0].find(':') != std::string::npos) {
      const Someone someone = collection_.find(words[0]);
      const std::int64_t number = parse_id(words[0].substr(words[0].find(':') + 1), "group");
      // A face stands for its own group here, and not for all of its person.
      group =
          lower_case(words[0]).starts_with("face:") ? first_face({.after = number - 1}).first.group : number;
      if (group == 0) fail("face {} of {} is in no group; `move` gives it to someone", number, someone.name);
    } else {
      group = parse_id(words[0], "group");
    }
    const std::string before = describe(fmt::format("#{}", group));
    return told(fmt::format("gave the name {} to {}", words[1], before), {collection_.name(group, words[1])});
  }
  Listing rename(Operands words) {
    const std::string before = describe(words[0]);
    return told("renamed " + before, {collection_.rename(words[0], words[1])});
  }
  Listing unname(Operands words) {
    const std::string before = describe(words[0]);
    return told("took the name from " + before, collection_.unname(words[0]));
  }
  Listing merge(Operands words) {
    std::string before;
    for (const std::string& who : words) before += (before.empty() ? "merged " : " and ") + describe(who);
    return told(before, {collection_.merge(words)});
  }
  Listing hide(Operands words) { return told("hid " + describe(words[0]), {collection_.hide(words[0])}); }
  Listing unhide(Operands words) {
    return told("brought back " + describe(words[0]), {collection_.unhide(words[0])});
  }

  Listing move(Operands words) {
    const std::vector<std::int64_t> faces = parse_faces(words.first(words.size() - 1));
    const std::string before = describe_faces(faces);
    return told("moved " + before, {collection_.move(faces, words.back())});
  }
  Listing detach(Operands words) {
    const std::vector<std::int64_t> faces = parse_faces(words);
    const std::string before = describe_faces(faces);
    const std::vector<std::int64_t> groups = collection_.detach(faces);
    tell("detached " + before);
    Listing listing{{{"id"}, {"group"}}};
    for (std::size_t i = 0; i < faces.size(); ++i)
      listing.rows.push_back({Value::integer(faces[i]), Value::integer(groups[i])});
    return listing;
  }
  Listing reject(Operands words) {
    const std::vector<std::int64_t> faces = parse_faces(words);
    const std::string before = describe_faces(faces);
    collection_.reject(faces);
    tell("marked as no face: " + before);
    return {{{"rejected"}}, {{Value::integer(std::ssize(faces))}}};
  }
  Listing add(Operands words) {
    Box box;
    try {
      box = to_box(words[1]);
    } catch (const Error& error) {
      fail("add {}", error.what());
    }
    const Face face = collection_.add(words[0], box, words.size() > 2 ? words[2] : "");
    return {{{"id"}, {"group"}, {"box"}, {"quality"}, {"person"}, {"name"}},
            {{Value::integer(face.id), Value::integer(face.group), box_value(face.box),
              score_value(face.quality), person_value(face.identity), name_value(face.identity)}}};
  }

  Listing suggest(Operands words) {
    constexpr std::size_t kUsualRows = 20;
    Listing listing{
        {{"similarity"}, {"from"}, {"faces"}, {"from_name"}, {"into"}, {"name"}, {"face"}, {"file"}}};
    for (const auto& [from, into, similarity] :
         collection_.suggest(words.empty() ? "" : words[0], options_.top > 0 ? options_.top : kUsualRows)) {
      const auto [face, file] = first_face({.who = fmt::format("#{}", number_of(from))});
      listing.rows.push_back({score_value(similarity), Value::integer(number_of(from)),
                              Value::integer(static_cast<std::int64_t>(from.faces)),
                              Value::text_or_null(from.name), Value::integer(number_of(into)),
                              Value::text_or_null(into.name), Value::id_or_null(face.id),
                              Value::text_or_null(file)});
    }
    console_.notice(listing.rows.empty() ? "there is nothing to suggest"
                                         : "to accept a row, run `merge FROM INTO` with its two numbers");
    return listing;
  }
  Listing dismiss(Operands words) {
    std::string others;
    for (const std::string& who : words.first(words.size() - 1))
      others += (others.empty() ? "" : " and ") + describe(who);
    collection_.dismiss(words.first(words.size() - 1), words.back());
    return told(fmt::format("kept {} apart from {}", others, describe(words.back())),
                {collection_.find(words.back())});
  }
  Listing undo(Operands /*words*/) { return {{{"undone"}}, {{Value::text(collection_.undo())}}}; }
  Listing forget(Operands words) {
    std::string before;
    try {
      before = describe(words[0]);
    } catch (const Error&) {
      // `forget` has the better reason.
    }
    const auto erased = static_cast<std::int64_t>(collection_.forget(words[0]));
    console_.notice("forgot " + before);
    return {{{"erased"}}, {{Value::integer(erased)}}};
  }

 private:
  std::pair<Face, std::string> first_face(FaceQuery query) const {
    std::pair<Face, std::string> first;
    query.limit = 1;
    query.hidden = true;
    collection_.faces(query, [&](const std::string& file, Photo photo) {
      first = {std::move(photo.faces[0]), file};
    });
    return first;
  }

  std::string describe(const std::string& who) const {
    const Someone someone = collection_.find(who);
    const auto [face, file] = first_face({.who = who});
    const std::string example = face.id == 0 ? "" : fmt::format(", as in {}", file);
    const std::string faces = counted(someone.faces, "face", "faces");
    if (someone.person == 0) return fmt::format("group {} ({}{})", someone.groups[0], faces, example);
    const bool is_part =
        someone.groups.size() > 1 && (who.starts_with("group:") || who.ends_with(std::to_string(face.group)));
    return fmt::format("{}{} ({}{})", is_part ? "a group of " : "", someone.name, faces, example);
  }

  std::string describe_faces(std::span<const std::int64_t> faces) const {
    const auto [face, file] = first_face({.after = faces[0] - 1});
    return fmt::format("face {}{} in {}{}", face.id, face.identity ? " of " + face.identity->name : "", file,
                       faces.size() > 1 ? fmt::format(", and {} more", faces.size() - 1) : "");
  }

  void tell(const std::string& deed) { console_.notice(deed + ". `undo` takes that back."); }
  Listing told(const std::string& deed, const std::vector<Someone>& result) {
    tell(deed);
    return listing_of(result);
  }

  const Options& options_;
  Console& console_;
  Collection collection_;
};

struct Action {
  std::string_view name;
  std::string_view usage;
  Listing (Actions::*run)(Operands);
};

constexpr std::array<Action, 14> kActions = {{
    {"name", "GROUP NAME", &Actions::name},
    {"rename", "WHO NAME", &Actions::rename},
    {"unname", "WHO", &Actions::unname},
    {"merge", "WHO WHO...", &Actions::merge},
    {"move", "FACE... WHO", &Actions::move},
    {"detach", "FACE...", &Actions::detach},
    {"reject", "FACE...", &Actions::reject},
    {"add", "PHOTO X,Y,W,H [WHO]", &Actions::add},
    {"hide", "WHO", &Actions::hide},
    {"unhide", "WHO", &Actions::unhide},
    {"suggest", "[WHO]", &Actions::suggest},
    {"dismiss", "WHO... WHO", &Actions::dismiss},
    {"undo", "", &Actions::undo},
    {"forget", "WHO", &Actions::forget},
}};

void list_everyone(const Options& options, Console& console) {
  const Collection collection = Collection::open(options.operands[0], options.engine);
  std::vector<Someone> people = collection.people();
  const auto is_unnamed_single = [](const Someone& someone) {
    return someone.person == 0 && someone.faces == 1;
  };
  const bool hides_singles =
      options.format == Format::kTable && !std::ranges::all_of(people, is_unnamed_single);
  const std::size_t left_out = hides_singles ? std::erase_if(people, is_unnamed_single) : 0;
  if (options.question.hidden) std::ranges::move(collection.hidden_people(), std::back_inserter(people));
  Listing listing = listing_of(people);
  if (options.question.hidden) {
    listing.columns.push_back({"hidden"});
    for (std::size_t i = 0; i < people.size(); ++i)
      listing.rows[i].push_back(Value::boolean(people[i].hidden));
  }
  print_listing(listing, options.format, console);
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
    fail("there is no action '{}'; `mien people --help` lists them", options.operands[1]);
  const Operands operands = Operands(options.operands).subspan(2);
  check_operand_count(operands.size(), action->usage,
                      fmt::format("mien people GALLERY {} {}", action->name, action->usage));
  print_listing((Actions(options, console).*action->run)(operands), options.format, console);
  return Status::kAllDone;
}

}  // namespace mien::cli
