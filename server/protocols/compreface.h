#pragma once

// What CompreFace's routes share: reading a request, and wording an error.

#include <fmt/core.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "http/json.h"
#include "http/routes.h"
#include "service/service.h"

namespace mien::server::compreface {

/// The `code` of an error.
enum class Code {
  kOther = 0,
  kUnknownKey = 10,
  kNoKey = 20,
  kFileType = 21,
  kInvalidValue = 26,
  kNoFace = 28,
  kSeveralFaces = 31,
  kMissingParameter = 33,
  kMissingPart = 34,
  kBadArgument = 36,
  kUnknownSubject = 42,
  kSubjectExists = 43,
  kUnknownExample = 44,
  kBadPredictionCount = 400,
};

/// Ends a request with this code, and the status that goes with it.
[[noreturn]] void reject(Code code, const std::string& message);

/// One request. Its methods call `reject` for whatever is missing or invalid.
class Call {
 public:
  Call(Request& request, Service& served);

  /// A parameter of the path or the query. An empty one counts as absent.
  std::optional<std::string> text(std::string_view name) const;
  int integer(std::string_view name, int usual, int least) const;
  bool flag(std::string_view name, bool usual) const;
  /// From det_prob_threshold.
  float min_score() const;

  const Json& body();
  /// A member of the body.
  const Json& member(const char* name);
  /// Gives `find` the picture in a part, or in base64 in the body. The result has at least one face.
  Photo faces_in(const char* name, const std::function<Photo(const Picture&)>& find);
  /// The enrolled face that the path's {image} stands for, with its embedding.
  Face example() const;

  Service& service;
  const std::shared_ptr<Handles> handles;

 private:
  Request& request_;
  std::optional<Json> body_;
};

/// Rejects a picture with several faces.
const Face& only_face(const Photo& photo);

/// An example's UUID, which spells its face's id.
std::string image_id(std::int64_t face);
/// 0 for a UUID that is none of ours.
std::int64_t face_of_image_id(const std::string& text);

struct Handler {
  const char* method;
  const char* pattern;  ///< Below /api/v1.
  Lane lane;
  Response (*run)(Call& call);
};

// Each is in the file of its name.
std::span<const Handler> example_handlers();
std::span<const Handler> matching_handlers();

}  // namespace mien::server::compreface
