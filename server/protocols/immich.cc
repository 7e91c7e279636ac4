// The routes of Immich's machine-learning server. We do its faces, and pass its other tasks on: Immich would
// answer a refusal by sending faces elsewhere too, and so mix the embeddings of two networks.

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "http/client.h"
#include "http/json.h"
#include "protocols/found_faces.h"
#include "protocols/protocols.h"

namespace mien::server {
namespace immich {
namespace {

constexpr const char* kFaceTask = "facial-recognition";

/// Each task's stages, each with its model and options.
Json entries_of(Request& request) {
  Json entries;
  try {
    entries = parse_json(request.form_text("entries").value_or(""));
  } catch (const Refusal& refusal) {
    refuse(422, "entries: {}", refusal.what());
  }
  const auto has_members = [](const Json& value) { return value.is_object() && !value.empty(); };
  if (!has_members(entries) || !std::all_of(entries.begin(), entries.end(), has_members))
    refuse(422, "entries must map each task to its stages");
  if (entries.contains(kFaceTask) && entries.size() > 1)
    refuse(422, "{} cannot share a request with another task", kFaceTask);
  return entries;
}

float min_score_of(const Json& stages) {
  constexpr float kUsual = 0.7F;
  const Json::json_pointer place("/detection/options/minScore");
  if (!stages.contains(place)) return kUsual;
  if (!stages.at(place).is_number()) refuse(422, "minScore must be a number");
  return stages.at(place).get<float>();
}

Value face_value(const Face& face, const Photo& photo) {
  constexpr std::size_t kValues = 512;  // Of Immich's column. Zeros at the end change no cosine.
  if (face.embedding.size() > kValues)
    refuse(500, "the embedder gives {} values, and Immich stores {}", face.embedding.size(), kValues);
  std::vector<float> padded = face.embedding;
  padded.resize(kValues);
  Members box;
  add_edges(box, {"x1", "y1", "x2", "y2"}, face.box, photo);
  return Value::object({{"boundingBox", Value::object(box)},
                        {"embedding", Value::text(embedding_value(padded).json())},
                        {"score", score_value(face.score)}});
}

Response find_faces(Request& request, const Engine& engine, float min_score) {
  constexpr float kPoorQuality = 0.3F;  // As Face::quality has it.
  Part* part = request.part("image");
  if (part == nullptr) refuse(400, "a picture is needed, as the part `image`");
  Photo photo = embedded_in(uploaded_picture(std::move(part->bytes), "image").as_stored(), engine, min_score);
  // Blurred faces look alike to a network, and Immich's one distance would make one person of them.
  std::erase_if(photo.faces, [](const Face& face) { return face.quality < kPoorQuality; });
  return json_response(
      {{kFaceTask, Value::array(photo.faces, [&](const Face& face) { return face_value(face, photo); })},
       {"imageHeight", Value::integer(photo.height)},
       {"imageWidth", Value::integer(photo.width)}});
}

Response pass_on(const Request& request, const std::string& address) {
  constexpr std::chrono::seconds kPatience{300};  // A task's first request waits for its model's download.
  const std::string type = request.header("content-type");
  if (std::ranges::any_of(type, [](unsigned char byte) { return byte < ' '; }))
    refuse(400, "the Content-Type has a control character");
  Reply reply = post(address, type, as_text(request.body), kPatience);
  return {reply.status, "application/json", std::move(reply.body)};
}

Response predict(Request& request, Service& service, const std::string& address) {
  const Json entries = entries_of(request);
  if (request.part("image") == nullptr && request.part("text") == nullptr)
    refuse(400, "an image or a text is needed");
  if (!entries.contains(kFaceTask)) return pass_on(request, address);
  return find_faces(request, service.handles()->engine, min_score_of(entries.at(kFaceTask)));
}

}  // namespace
}  // namespace immich

void add_immich(Routes& routes, Service& service, const std::string& upstream) {
  check_address("--immich", upstream);
  const std::string address = upstream.substr(0, upstream.find_last_not_of('/') + 1) + "/predict";
  routes.add({.method = "GET",
              .pattern = "/ping",
              .lane = Lane::kAtOnce,
              .handle = [](Request& /*request*/) { return Response{.type = "text/plain", .body = "pong"}; },
              .needs_key = false});
  // Only the body shows whether a request will wait for the other server.
  routes.add(
      {.method = "POST",
       .pattern = "/predict",
       .lane = Lane::kFiles,
       .handle = [&service, address](Request& request) { return immich::predict(request, service, address); },
       .needs_key = false,
       .body = Body::kFormAndBytes});
}

}  // namespace mien::server
