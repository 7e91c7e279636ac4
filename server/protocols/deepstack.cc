// DeepStack's face routes, with the extra fields of CodeProject.AI's.

#include <chrono>
#include <mutex>

#include "base/text.h"
#include "protocols/found_faces.h"
#include "protocols/protocols.h"

namespace mien::server {
namespace deepstack {
namespace {

struct Call {
  Request& request;
  Service& service;
  Handles& handles;
};

float confidence_of(float cosine) { return (1 + cosine) / 2; }

float min_confidence(const Call& call, float usual) {
  const std::string text = call.request.form_text("min_confidence").value_or("");
  const std::optional<float> number = text.empty() ? usual : parse_number<float>(trimmed(text));
  if (!number || !(*number >= 0 && *number <= 1)) refuse(400, "min_confidence must be a number from 0 to 1");
  return *number;
}

std::string userid(const Call& call) {
  std::optional<std::string> name = call.request.form_text("userid");
  if (!name) refuse(400, "the field userid is needed");
  return std::move(*name);
}

Picture image(const Call& call) {
  Part* part = call.request.part("image");
  if (part == nullptr) refuse(400, "a picture is needed, as the part `image`");
  return uploaded_picture(std::move(part->bytes), "image");
}

/// The form's files, whatever their parts are called.
std::vector<Picture> all_images(const Call& call) {
  std::vector<Picture> pictures;
  for (Part& part : call.request.parts) {
    if (part.file_name)
      pictures.push_back(
          uploaded_picture(std::move(part.bytes), fmt::format("image {}", pictures.size() + 1)));
  }
  return pictures;
}

Members predictions(const Photo& photo, const std::function<Members(const Face&)>& describe) {
  const auto prediction = [&](const Face& face) {
    Members object = describe(face);
    add_edges(object, kMinAndMax, face.box, photo);
    return Value::object(object);
  };
  const std::size_t count = photo.faces.size();
  return {{"predictions", Value::array(photo.faces, prediction)},
          {"count", count_value(count)},
          {"message", Value::text(fmt::format("Found {} face{}", count, count == 1 ? "" : "s"))}};
}

Members detect(const Call& call) {
  const float least = min_confidence(call, 0.55F);
  return predictions(detected_in(image(call), call.handles.engine, least), [](const Face& face) {
    return Members{{"confidence", score_value(face.score)}};
  });
}

Members recognize(const Call& call) {
  const float least = min_confidence(call, 0.67F);
  return predictions(identified_in(image(call), call.handles.gallery, 0, 0), [&](const Face& face) {
    // Our own threshold holds too: some clients ask for 0.45, which nearly every stranger reaches.
    const bool is_known = face.identity && confidence_of(face.identity->similarity) >= least;
    return Members{{"userid", Value::text(is_known ? face.identity->name : "unknown")},
                   {"confidence", score_value(is_known ? confidence_of(face.identity->similarity) : 0)}};
  });
}

/// Adds to the person's faces, where DeepStack replaces them, since Double Take sends one picture a call.
Members register_faces(const Call& call) {
  const std::string name = userid(call);
  const bool is_new = call.handles.gallery.people(name).empty();
  // All are read before any is stored, so that a damaged picture leaves the gallery as it was.
  std::vector<Portrait> portraits;
  for (const Picture& picture : all_images(call)) {
    const Photo photo = detected_in(picture, call.handles.engine, 0);
    if (!photo.faces.empty())
      portraits.push_back({.name = name, .picture = picture, .box = photo.faces[0].box});
  }
  if (portraits.empty()) refuse(400, "no face was found");
  for (const Portrait& portrait : portraits) call.service.enroll(portrait);
  return {{"message", Value::text(is_new ? "face added" : "face updated")}};
}

Members match(const Call& call) {
  const std::vector<Picture> pictures = all_images(call);
  if (pictures.size() != 2) refuse(400, "two pictures are needed, and the form has {}", pictures.size());
  const float cosine = call.handles.engine.compare(pictures[0], pictures[1]).similarity;
  return {{"similarity", score_value(confidence_of(cosine))}};
}

Members list_people(const Call& call) { return {{"faces", names_value(call.handles.gallery.people())}}; }

Members delete_person(const Call& call) {
  const std::lock_guard lock(call.service.corrections());
  call.handles.gallery.remove_people(call.handles.gallery.people(userid(call)));
  return {};
}

Response failure(const Request& /*request*/, const Refusal& refusal) {
  const int status = refusal.status();
  return json_response({{"success", Value::boolean(false)},
                        {"error", Value::text(refusal.what())},
                        {"duration", Value::integer(0)}},
                       status == 404 || status == 409 || status == 422 ? 400 : status);
}

Route route(Service& service, const std::string& path, Lane lane, Members (*run)(const Call&)) {
  const auto handle = [&service, run](Request& request) {
    const auto start = std::chrono::steady_clock::now();
    Members reply = run({request, service, *service.handles()});
    const Value spent =
        Value::integer((std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1));
    reply.insert(reply.begin(), {"success", Value::boolean(true)});
    reply.insert(reply.end(), {{"duration", spent}, {"inferenceMs", spent}});
    return json_response(reply);
  };
  return {.method = "POST",
          .pattern = "/v1/vision/face" + path,
          .lane = lane,
          .handle = handle,
          .on_error = failure,
          .key_field = "api_key"};
}

}  // namespace
}  // namespace deepstack

void add_deepstack(Routes& routes, Service& service) {
  using deepstack::route;
  routes.add(route(service, "", Lane::kPictures, deepstack::detect));
  routes.add(route(service, "/recognize", Lane::kPictures, deepstack::recognize));
  routes.add(route(service, "/register", Lane::kPictures, deepstack::register_faces));
  routes.add(route(service, "/match", Lane::kPictures, deepstack::match));
  routes.add(route(service, "/list", Lane::kGallery, deepstack::list_people));
  routes.add(route(service, "/delete", Lane::kGallery, deepstack::delete_person));
}

}  // namespace mien::server
