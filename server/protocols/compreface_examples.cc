// CompreFace's subjects, which are the gallery's people, and its examples, which are their enrolled faces.

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>

#include "mien/error.h"
#include "protocols/compreface.h"
#include "protocols/found_faces.h"

namespace mien::server::compreface {
namespace {

Value example_value(const Face& face) {
  return Value::object({{"image_id", Value::text(image_id(face.id))},
                        {"subject", Value::text(face.identity.value_or(Match()).name)}});
}

Response subject_response(const std::string& name, int status = 200) {
  return json_response(Members{{"subject", Value::text(name)}}, status);
}

Response deleted_response(std::size_t count) {
  return json_response(Members{{"deleted", count_value(count)}});
}

std::string subject_in_body(Call& call) {
  const Json& name = call.member("subject");
  if (!name.is_string()) reject(Code::kInvalidValue, "subject must be a string");
  return name.get<std::string>();
}

/// All who bear the name in the path.
std::vector<Match> subject_in_path(const Call& call) {
  const std::string name = call.text("subject").value_or("");
  std::vector<Match> people = call.handles->gallery.people(name);
  if (people.empty()) reject(Code::kUnknownSubject, fmt::format("there is no subject {}", name));
  return people;
}

std::vector<Face> erase_examples(const Call& call, const std::vector<std::int64_t>& faces) {
  const std::lock_guard lock(call.service.corrections());
  return call.handles->gallery.unenroll(faces);
}

Response add_example(Call& call) {
  const std::optional<std::string> name = call.text("subject");
  if (!name) reject(Code::kMissingParameter, "the parameter subject is needed");
  std::vector<Picture> given;
  const Photo photo = call.faces_in("file", [&](const Picture& picture) {
    given.push_back(picture);
    return detected_in(picture, call.handles->engine, call.min_score());
  });
  Enrollment added = call.service.enroll({.name = *name, .picture = given[0], .box = only_face(photo).box});
  added.face.id = added.id;
  return json_response(example_value(added.face), 201);
}

Response list_examples(Call& call) {
  const std::size_t page = call.integer("page", 0, 0);
  const std::size_t size = call.integer("size", 20, 1);
  const std::vector<Face> all = call.handles->gallery.enrolled(call.text("subject"));
  const std::span rest = std::span(all).subspan(std::min(page * size, all.size()));
  return json_response({{"faces", Value::array(rest.first(std::min(size, rest.size())), example_value)},
                        {"page_number", count_value(page)},
                        {"page_size", count_value(size)},
                        {"total_pages", count_value((all.size() + size - 1) / size)},
                        {"total_elements", count_value(all.size())}});
}

Response delete_all_examples(Call& call) {
  std::vector<std::int64_t> faces;
  for (const Face& face : call.handles->gallery.enrolled(call.text("subject"))) faces.push_back(face.id);
  return deleted_response(erase_examples(call, faces).size());
}

Response delete_example(Call& call) {
  const Face face = call.example();
  erase_examples(call, {face.id});
  return json_response(example_value(face));
}

Response delete_listed_examples(Call& call) {
  const Json& ids = call.body();
  if (!ids.is_array() || !std::all_of(ids.begin(), ids.end(), std::mem_fn(&Json::is_string)))
    reject(Code::kInvalidValue, "the body must be a list of image ids");
  std::vector<std::int64_t> faces;
  for (const Json& id : ids) faces.push_back(face_of_image_id(id.get<std::string>()));
  return json_response(Value::array(erase_examples(call, faces), example_value));
}

/// An unknown example gives an empty body, as does one that was enrolled without its picture.
Response example_image(Call& call) {
  const std::int64_t face = face_of_image_id(call.text("image").value_or(""));
  try {
    if (call.handles->gallery.enrolled_face(face))
      return picture_response(call.handles->collection.crop(face));
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kNotFound) throw;
  }
  return {.type = "application/octet-stream"};
}

Response list_subjects(Call& call) {
  return json_response(Members{{"subjects", names_value(call.handles->gallery.people())}});
}

Response add_subject(Call& call) {
  const std::string name = subject_in_body(call);
  const std::lock_guard lock(call.service.corrections());
  if (!call.handles->gallery.people(name).empty())
    reject(Code::kSubjectExists, fmt::format("there is a subject {} already", name));
  return subject_response(call.handles->gallery.add_person(name).name, 201);
}

Response rename_subject(Call& call) {
  const std::string name = subject_in_body(call);
  const std::lock_guard lock(call.service.corrections());
  const std::vector<Match> bearers = call.handles->gallery.people(name);
  bool is_updated = false;
  for (const Match& person : subject_in_path(call)) {
    if (person.name == name) continue;
    const std::string who = fmt::format("#{}", person.person);
    // A name that finds the same person is another spelling of theirs.
    if (bearers.empty() || std::ranges::count(bearers, person.person, &Match::person) > 0) {
      call.handles->collection.rename(who, name);
    } else {
      call.handles->collection.merge(std::array{who, fmt::format("#{}", bearers[0].person)});
    }
    is_updated = true;
  }
  return json_response(Members{{"updated", Value::boolean(is_updated)}});
}

Response delete_subject(Call& call) {
  const std::lock_guard lock(call.service.corrections());
  const std::vector<Match> people = subject_in_path(call);
  call.handles->gallery.remove_people(people);
  return subject_response(people[0].name);
}

Response delete_all_subjects(Call& call) {
  const std::lock_guard lock(call.service.corrections());
  const std::vector<Match> people = call.handles->gallery.people();
  call.handles->gallery.remove_people(people);
  return deleted_response(people.size());
}

}  // namespace

std::span<const Handler> example_handlers() {
  static constexpr Handler kHandlers[] = {
      {"POST", "/recognition/faces", Lane::kPictures, add_example},
      {"GET", "/recognition/faces", Lane::kGallery, list_examples},
      {"DELETE", "/recognition/faces", Lane::kGallery, delete_all_examples},
      {"DELETE", "/recognition/faces/{image}", Lane::kGallery, delete_example},
      {"POST", "/recognition/faces/delete", Lane::kGallery, delete_listed_examples},
      {"GET", "/recognition/faces/{image}/img", Lane::kGallery, example_image},
      {"GET", "/static/{key}/images/{image}", Lane::kGallery, example_image},
      {"GET", "/recognition/subjects", Lane::kGallery, list_subjects},
      {"POST", "/recognition/subjects", Lane::kGallery, add_subject},
      {"PUT", "/recognition/subjects/{subject}", Lane::kGallery, rename_subject},
      {"DELETE", "/recognition/subjects/{subject}", Lane::kGallery, delete_subject},
      {"DELETE", "/recognition/subjects", Lane::kGallery, delete_all_subjects},
  };
  return kHandlers;
}

}  // namespace mien::server::compreface
