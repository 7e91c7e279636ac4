// The routes that list people and groups.

#include <algorithm>

#include "api/api.h"
#include "output/face_values.h"
#include "output/writer.h"

namespace mien::server {
namespace {

bool is_of_kind(const Someone& someone, std::string_view kind) {
  if (kind == "named") return someone.person != 0;
  if (kind == "groups") return someone.person == 0 && someone.faces > 1;
  return kind != "singles" || (someone.person == 0 && someone.faces == 1);
}

std::string who_in_path(const Call& call) { return fmt::format("#{}", call.id("number")); }

Response list_people(const Call& call) {
  const Collection& collection = call.handles.collection;
  const std::string kind = call.text("kind");
  std::vector<Someone> all = kind == "hidden" ? collection.hidden_people() : collection.people();
  std::erase_if(all, [&](const Someone& someone) { return !is_of_kind(someone, kind); });
  std::span page = std::span(all).subspan(std::min(call.get<std::size_t>("offset"), all.size()));
  page = page.first(std::min(call.get<std::size_t>("limit"), page.size()));
  const std::vector<std::int64_t> portraits =
      call.get<bool>("portraits") ? collection.best_faces(page) : std::vector<std::int64_t>();
  const auto value_of = [&](const Someone& someone) {
    return portraits.empty() ? someone_value(someone)
                             : someone_value(someone, portraits[&someone - page.data()]);
  };
  return json_response({{"people", Value::array(page, value_of)}, {"total", count_value(all.size())}});
}

Response get_person(const Call& call) {
  const Someone someone = call.handles.collection.find(who_in_path(call));
  return json_response(someone_value(someone, call.handles.collection.best_faces({&someone, 1})[0]));
}

Response rank_faces(const Call& call) {
  const auto value_of = [](const Face& face) {
    Members object = {{"id", Value::integer(face.id)},
                      {"similarity", cli::similarity_value(face.similarity)}};
    if (face.scene)
      object.insert(object.end(), {{"start", cli::seconds_value(face.scene->start)},
                                   {"end", cli::seconds_value(face.scene->end)}});
    return Value::object(object);
  };
  return json_response(Members{
      {"faces", Value::array(call.handles.collection.least_likely_first(who_in_path(call)), value_of)}});
}

Response suggest_merges(const Call& call) {
  const Collection& collection = call.handles.collection;
  const std::vector<Suggestion> suggestions =
      collection.suggest(call.text("who"), call.get<std::size_t>("limit"));
  std::vector<Someone> people;
  for (const Suggestion& suggestion : suggestions)
    people.insert(people.end(), {suggestion.from, suggestion.into});
  const std::vector<std::int64_t> portraits = collection.best_faces(people);
  const auto value_of = [&](const Suggestion& suggestion) {
    const std::size_t first = 2 * (&suggestion - suggestions.data());
    return Value::object({{"similarity", cli::score_value(suggestion.similarity)},
                          {"from", someone_value(suggestion.from, portraits[first])},
                          {"into", someone_value(suggestion.into, portraits[first + 1])}});
  };
  return json_response(Members{{"suggestions", Value::array(suggestions, value_of)}});
}

}  // namespace

Value someone_value(const Someone& someone, std::optional<std::int64_t> portrait) {
  Members object = cli::someone_members(someone);
  object.emplace(object.begin(), "number", Value::integer(cli::number_of(someone)));
  object.emplace_back("hidden", Value::boolean(someone.hidden));
  if (portrait) object.emplace_back("portrait", Value::id_or_null(*portrait));
  return Value::object(object);
}

std::span<const Handler> people_handlers() {
  static constexpr Handler kHandlers[] = {
      {"list_people", Lane::kGallery, list_people},
      {"get_person", Lane::kGallery, get_person},
      {"rank_faces", Lane::kGallery, rank_faces},
      {"suggest", Lane::kGallery, suggest_merges},
  };
  return kHandlers;
}

}  // namespace mien::server
