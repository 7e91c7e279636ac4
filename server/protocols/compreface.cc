#include "protocols/compreface.h"

#include <nettle/base64.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"
#include "mien/error.h"
#include "protocols/protocols.h"

namespace mien::server {
namespace compreface {
namespace {

/// "mien" in ASCII, and a UUID's version and variant. Twelve digits follow.
constexpr std::string_view kImageIdStart = "6d69656e-0000-4000-8000-";

struct Rejection : std::runtime_error {
  Rejection(Code why, const std::string& message) : std::runtime_error(message), code(why) {}
  Code code;
};

bool is_uuid(std::string_view text) {
  return std::ranges::equal(text, std::string_view("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"),
                            [](unsigned char given, char wanted) {
                              return wanted == 'x' ? std::isxdigit(given) != 0 : given == '-';
                            });
}

int status_of(Code code) {
  return code == Code::kUnknownKey || code == Code::kUnknownSubject || code == Code::kUnknownExample ||
                 code == Code::kBadPredictionCount
             ? 404
             : 400;
}

Response error_response(Code code, std::string_view message, std::optional<int> status = {}) {
  return json_response({{"message", Value::text(message)}, {"code", Value::integer(static_cast<int>(code))}},
                       status.value_or(status_of(code)));
}

/// Words the failures that come from the server or the library.
Response failure(const Request& request, const Refusal& refusal) {
  const std::string* in_path = find_field(request.path_values, "key");
  const std::string key = in_path != nullptr ? *in_path : request.header("x-api-key");
  switch (refusal.status()) {
    case 401:
      return error_response(key.empty()    ? Code::kNoKey
                            : is_uuid(key) ? Code::kUnknownKey
                                           : Code::kInvalidValue,
                            refusal.what());
    case 400: return error_response(Code::kBadArgument, refusal.what());
    case 422: return error_response(Code::kInvalidValue, refusal.what());
    case 409: return error_response(Code::kOther, refusal.what());
    default: return error_response(Code::kOther, refusal.what(), refusal.status());
  }
}

std::vector<std::uint8_t> from_base64(const Json& value, const char* name) {
  const auto* text = value.get_ptr<const std::string*>();
  std::size_t size = text != nullptr ? BASE64_DECODE_LENGTH(text->size()) : 0;
  std::vector<std::uint8_t> bytes(size);
  base64_decode_ctx decoder{};
  base64_decode_init(&decoder);
  if (text == nullptr || base64_decode_update(&decoder, &size, bytes.data(), text->size(), text->data()) == 0)
    reject(Code::kInvalidValue, fmt::format("{} is not base64", name));
  bytes.resize(size);
  return bytes;
}

Route route(Service& service, const Handler& handler) {
  const auto handle = [&service, run = handler.run](Request& request) {
    try {
      Call call(request, service);
      return run(call);
    } catch (const Rejection& rejection) {
      return error_response(rejection.code, rejection.what());
    }
  };
  const std::string pattern = std::string("/api/v1") + handler.pattern;
  return {.method = handler.method,
          .pattern = pattern,
          .lane = handler.lane,
          .handle = handle,
          .on_error = failure,
          .key_field = pattern.find("{key}") != std::string::npos ? "key" : "",
          .body = Body::kBytes};
}

}  // namespace

void reject(Code code, const std::string& message) { throw Rejection(code, message); }

Call::Call(Request& request, Service& served)
    : service(served), handles(served.handles()), request_(request) {}

std::optional<std::string> Call::text(std::string_view name) const {
  const std::string* value = find_field(request_.path_values, name);
  if (value == nullptr) value = find_field(request_.query, name);
  return value != nullptr && !value->empty() ? std::optional(*value) : std::nullopt;
}

int Call::integer(std::string_view name, int usual, int least) const {
  const std::optional<std::string> given = text(name);
  const std::optional<int> number = given ? parse_number<int>(*given) : usual;
  if (!number || *number < least)
    reject(Code::kInvalidValue, fmt::format("{} must be a whole number, and at least {}", name, least));
  return *number;
}

bool Call::flag(std::string_view name, bool usual) const {
  const std::string word = lower_case(text(name).value_or(usual ? "true" : "false"));
  if (word != "true" && word != "false")
    reject(Code::kInvalidValue, fmt::format("{} must be true or false", name));
  return word == "true";
}

float Call::min_score() const {
  const std::optional<float> number = parse_number<float>(text("det_prob_threshold").value_or("0.8"));
  if (!number || !(*number >= 0 && *number <= 1))
    reject(Code::kInvalidValue, "det_prob_threshold must be a number from 0 to 1");
  return *number;
}

const Json& Call::body() {
  if (!body_) body_ = request_.body.empty() ? Json() : parse_json(as_text(request_.body));
  return *body_;
}

const Json& Call::member(const char* name) {
  if (!body().contains(name)) reject(Code::kInvalidValue, fmt::format("the body needs a member {}", name));
  return body().at(name);
}

Photo Call::faces_in(const char* name, const std::function<Photo(const Picture&)>& find) {
  Part* part = request_.part(name);
  if (part == nullptr && !body().contains(name))
    reject(Code::kMissingPart, fmt::format("a picture is needed, as the part `{}` or in base64", name));
  const Picture picture =
      uploaded_picture(part != nullptr ? std::move(part->bytes) : from_base64(member(name), name), name);
  Photo photo;
  try {
    photo = find(picture);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::kBadInput) reject(Code::kFileType, error.what());
    throw;
  }
  if (photo.faces.empty()) reject(Code::kNoFace, "No face is found in the given image");
  return photo;
}

Face Call::example() const {
  std::optional<Face> face = handles->gallery.enrolled_face(face_of_image_id(text("image").value_or("")));
  if (!face) reject(Code::kUnknownExample, "there is no example with this image_id");
  return std::move(*face);
}

const Face& only_face(const Photo& photo) {
  if (photo.faces.size() > 1)
    reject(Code::kSeveralFaces,
           fmt::format("one face is needed, and the picture has {}", photo.faces.size()));
  return photo.faces[0];
}

std::string image_id(std::int64_t face) { return fmt::format("{}{:012x}", kImageIdStart, face); }

std::int64_t face_of_image_id(const std::string& text) {
  if (!is_uuid(text)) reject(Code::kInvalidValue, "an image_id must be a UUID");
  std::int64_t face = 0;
  if (lower_case(text).starts_with(kImageIdStart))
    std::from_chars(text.data() + kImageIdStart.size(), text.data() + text.size(), face, 16);
  return face;
}

}  // namespace compreface

void add_compreface(Routes& routes, Service& service) {
  for (const std::span handlers : {compreface::example_handlers(), compreface::matching_handlers()}) {
    for (const compreface::Handler& handler : handlers) routes.add(compreface::route(service, handler));
  }
}

}  // namespace mien::server
