// The routes that correct the gallery.

#include <array>

#include "api/api.h"
#include "base/text.h"

namespace mien::server {
namespace {

using Ids = std::vector<std::int64_t>;

Members people_members(std::span<const Someone> people) {
  return {{"people", Value::array(people, [](const Someone& someone) { return someone_value(someone); })}};
}

Members people_members(const Someone& someone) { return people_members({&someone, 1}); }

/// Of a merge, all but the last, whom they join.
std::vector<std::string> those_changed(const Call& call) {
  if (call.arguments.contains("group")) return {fmt::format("#{}", call.id("group"))};
  if (!call.arguments.at("who").is_array()) return {call.text("who")};
  std::vector<std::string> merged = call.texts("who");
  merged.pop_back();
  return merged;
}

/// The command takes 12 for a name if someone has it, and else for a number. A program that repeats a call
/// about its user 12 must not reach person 12.
void check_digits_are_names(const Call& call) {
  for (const char* key : {"who", "others"}) {
    for (const Json& value : call.arguments.value(key, Json())) {
      const std::string who = value;
      if (parse_number<std::int64_t>(trimmed(who)) && call.handles.gallery.people(who).empty())
        refuse(404, "no one is named {0}; for that number, write person:{0} or group:{0}", who);
    }
  }
}

/// So that a client which has missed another's change does not overwrite it.
void check_current_name(const Call& call) {
  if (!call.arguments.contains("current_name")) return;
  for (const std::string& who : those_changed(call)) {
    const std::string name = call.handles.collection.find(who).name;
    if (name != call.text("current_name"))
      refuse(409, "this was changed elsewhere meanwhile, and {}",
             name.empty() ? "has no name now" : "is " + name + " now");
  }
}

template <Members (*kCorrection)(const Call&, Collection&)>
Response correct(const Call& call) {
  Collection& collection = call.handles.collection;
  const std::lock_guard lock(call.service.corrections());
  check_digits_are_names(call);
  check_current_name(call);
  Members reply = kCorrection(call, collection);
  reply.emplace_back("step", Value::id_or_null(collection.last_correction()));
  return json_response(reply);
}

Members name_group(const Call& call, Collection& collection) {
  return people_members(collection.name(call.id("group"), call.text("name")));
}

Members rename_person(const Call& call, Collection& collection) {
  return people_members(collection.rename(call.text("who"), call.text("name")));
}

Members unname(const Call& call, Collection& collection) {
  return people_members(collection.unname(call.text("who")));
}

Members merge(const Call& call, Collection& collection) {
  return people_members(collection.merge(call.texts("who")));
}

Members dismiss(const Call& call, Collection& collection) {
  collection.dismiss(call.texts("others"), call.text("who"));
  return {};
}

Members move_faces(const Call& call, Collection& collection) {
  return people_members(collection.move(call.get<Ids>("faces"), call.text("who")));
}

Members detach(const Call& call, Collection& collection) {
  return {{"groups", Value::array(collection.detach(call.get<Ids>("faces")), Value::integer)}};
}

Members reject(const Call& call, Collection& collection) {
  collection.reject(call.get<Ids>("faces"));
  return {};
}

Members add_face(const Call& call, Collection& collection) {
  const auto [x, y, width, height] = call.get<std::array<float, 4>>("box");
  const Face face =
      collection.add(collection.photo(call.id("photo")).file, {x, y, width, height}, call.text("who"));
  return {{"id", Value::integer(face.id)}};
}

Members hide(const Call& call, Collection& collection) {
  return people_members(collection.hide(call.text("who")));
}

Members unhide(const Call& call, Collection& collection) {
  return people_members(collection.unhide(call.text("who")));
}

Members undo(const Call& call, Collection& collection) {
  if (call.arguments.contains("step") && call.id("step") != collection.last_correction())
    refuse(409, "the gallery was corrected elsewhere meanwhile, so that is no longer the last correction");
  return {{"undone", Value::text(collection.undo())}};
}

Members erase_person(const Call& call, Collection& collection) {
  return {{"erased", count_value(collection.forget(call.text("who")))}};
}

Response forget(const Call& call) {
  Response response = correct<erase_person>(call);
  response.headers.emplace_back("Clear-Site-Data", "\"cache\"");  // The browser may hold their pictures.
  return response;
}

}  // namespace

std::span<const Handler> correction_handlers() {
  static constexpr Handler kHandlers[] = {
      {"name", Lane::kGallery, correct<name_group>},
      {"rename", Lane::kGallery, correct<rename_person>},
      {"unname", Lane::kGallery, correct<unname>},
      {"merge", Lane::kGallery, correct<merge>},
      {"dismiss", Lane::kGallery, correct<dismiss>},
      {"move", Lane::kGallery, correct<move_faces>},
      {"detach", Lane::kGallery, correct<detach>},
      {"reject", Lane::kGallery, correct<reject>},
      {"add", Lane::kGallery, correct<add_face>},
      {"hide", Lane::kGallery, correct<hide>},
      {"unhide", Lane::kGallery, correct<unhide>},
      {"undo", Lane::kGallery, correct<undo>},
      {"forget", Lane::kGallery, forget},
  };
  return kHandlers;
}

}  // namespace mien::server
