// CompreFace's routes that detect, recognise and verify faces.

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cmath>
#include <filesystem>
#include <functional>

#include "base/text.h"
#include "protocols/compreface.h"
#include "protocols/found_faces.h"

namespace mien::server::compreface {
namespace {

/// CompreFace's curve over the distance of two unit vectors, placed so that it gives 0.5 at the threshold.
float scaled_similarity(float cosine, float threshold) {
  constexpr float kSteepness = 5.552F;  // That of CompreFace's MobileFaceNet.
  const auto distance = [](float value) { return std::sqrt(std::max(2 - 2 * value, 0.F)); };
  return (1 + std::tanh(kSteepness * (distance(threshold) - distance(cosine)))) / 2;
}

/// It stays below 0.5 when it is rounded.
constexpr float kMostOfAStranger = 0.49999F;

Value similarity_between(const Call& call, const Face& a, const Face& b) {
  const Comparison comparison = call.handles->engine.compare(Probe(a), Probe(b));
  const float similarity = scaled_similarity(comparison.similarity, comparison.threshold);
  return score_value(comparison.same ? similarity : std::min(similarity, kMostOfAStranger));
}

int prediction_count(const Call& call) {
  constexpr int kMost = 1'000;
  const int count = call.integer("prediction_count", 1, INT_MIN);
  if (count == 0 || count < -1)
    reject(Code::kBadPredictionCount, "prediction_count must be positive, or -1 for all");
  return count == -1 ? kMost : std::min(count, kMost);
}

/// The person that the gallery has named comes first, and has 0.5 or more. With no name, nobody has.
Value subjects_of(const Call& call, Face face, std::size_t count) {
  if (const std::optional<Match>& named = face.identity) {
    std::erase_if(face.matches, [&](const Match& match) { return match.person == named->person; });
    face.matches.insert(face.matches.begin(), *named);
  }
  face.matches.resize(std::min(count, face.matches.size()));
  const std::vector<float> thresholds = call.handles->gallery.thresholds(face);
  float most = face.identity ? 1 : kMostOfAStranger;
  for (std::size_t i = 0; i < thresholds.size(); ++i) {
    float& similarity = face.matches[i].similarity;
    similarity = std::min(scaled_similarity(similarity, thresholds[i]), most);
    if (face.identity && i == 0) most = similarity = std::max(similarity, 0.5F);
  }
  std::ranges::stable_sort(face.matches, std::greater(), &Match::similarity);
  return Value::array(face.matches, [](const Match& match) {
    return Value::object(
        {{"subject", Value::text(match.name)}, {"similarity", score_value(match.similarity)}});
  });
}

/// Words faces as the query's limit, face_plugins and status ask.
class FaceWriter {
 public:
  using More = std::function<Members(const Face&)>;

  explicit FaceWriter(const Call& call)
      : options_(call.handles->options),
        plugins_(',' + lower_case(call.text("face_plugins").value_or("")) + ','),
        limit_(call.integer("limit", 0, 0)),
        has_status_(call.flag("status", false)) {
    std::erase(plugins_, ' ');
  }

  /// Other names are ignored: Double Take sends `undefined`.
  bool has_plugin(std::string_view name) const {
    return plugins_.find(fmt::format(",{},", name)) != std::string::npos;
  }

  Value face(const Face& face, const Photo& photo, const Members& more = {}) const {
    Members box = {{"probability", score_value(face.score)}};
    add_edges(box, kMinAndMax, face.box, photo);
    Members object = {{"box", Value::object(box)}};
    if (has_plugin("landmarks")) object.emplace_back("landmarks", Value::array(face.landmarks, point));
    if (has_plugin("calculator")) object.emplace_back("embedding", embedding_value(face.embedding));
    if (has_plugin("pose") && face.pose) {
      object.emplace_back("pose", Value::object({{"pitch", angle(face.pose->pitch)},
                                                 {"roll", angle(face.pose->roll)},
                                                 {"yaw", angle(face.pose->yaw)}}));
    }
    object.insert(object.end(), more.begin(), more.end());
    if (has_status_) {
      // The networks run in one pass, so the whole time counts as the detector's.
      const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start_;
      object.emplace_back("execution_time",
                          Value::object({{"detector", Value::rounded_with_point(spent.count(), 0)},
                                         {"calculator", Value::rounded_with_point(0, 0)}}));
    }
    return Value::object(object);
  }

  Value faces(const Photo& photo, const More& more = {}) const {
    const std::size_t count = limit_ == 0 ? photo.faces.size() : std::min(limit_, photo.faces.size());
    return Value::array(std::span(photo.faces).first(count),
                        [&](const Face& each) { return face(each, photo, more ? more(each) : Members()); });
  }

  Response response(const Value& result) const {
    Members object = {{"result", result}};
    if (has_status_) {
      object.emplace_back("plugins_versions", Value::object({{"detector", model(options_.detector)},
                                                             {"calculator", model(options_.embedder)}}));
    }
    return json_response(object);
  }

 private:
  static Value point(const Point& place) {
    return Value::array(std::array{std::lround(place.x), std::lround(place.y)}, Value::integer);
  }
  static Value angle(float degrees) { return Value::rounded_with_point(degrees, cli::kAngleDecimals); }
  static Value model(const std::filesystem::path& name) { return Value::text(name.filename().native()); }

  const EngineOptions& options_;
  std::string plugins_;
  std::size_t limit_;
  bool has_status_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

Photo embedded_faces(Call& call, const char* part) {
  return call.faces_in(part, [&](const Picture& picture) {
    return embedded_in(picture, call.handles->engine, call.min_score());
  });
}

/// The whole picture is the face.
Photo identified_crop(const Handles& handles, const Picture& picture, int top) {
  EngineOptions options = handles.options;
  options.detector = "none";
  options.detector_input.clear();
  Photo photo = embedded_in(picture, Engine(options), 0);
  photo.faces = handles.gallery.identify(photo.faces, {.top = top});
  return photo;
}

Response detect(Call& call) {
  const FaceWriter writer(call);
  const auto find = writer.has_plugin("calculator") ? embedded_in : detected_in;
  return writer.response(writer.faces(call.faces_in("file", [&](const Picture& picture) {
    return find(picture, call.handles->engine, call.min_score());
  })));
}

Response recognize(Call& call) {
  const FaceWriter writer(call);
  const int count = prediction_count(call);
  const Photo photo = call.faces_in("file", [&](const Picture& picture) {
    return call.flag("detect_faces", true)
               ? identified_in(picture, call.handles->gallery, call.min_score(), count)
               : identified_crop(*call.handles, picture, count);
  });
  return writer.response(writer.faces(photo, [&](const Face& face) {
    return Members{{"subjects", subjects_of(call, face, count)}};
  }));
}

Response verify_pictures(Call& call) {
  const FaceWriter writer(call);
  const Photo photo = embedded_faces(call, "source_image");
  const Face& source = only_face(photo);
  const Value matches = writer.faces(embedded_faces(call, "target_image"), [&](const Face& face) {
    return Members{{"similarity", similarity_between(call, source, face)}};
  });
  const Members result = {{"source_image_face", writer.face(source, photo)}, {"face_matches", matches}};
  return writer.response(Value::array(std::array{result}, Value::object));
}

Response verify_example(Call& call) {
  const FaceWriter writer(call);
  const Face example = call.example();
  return writer.response(writer.faces(embedded_faces(call, "file"), [&](const Face& face) {
    return Members{{"subject", Value::text(example.identity.value_or(Match()).name)},
                   {"similarity", similarity_between(call, example, face)}};
  }));
}

Face face_with_embedding(const Json& values) {
  if (!values.is_array() || !std::all_of(values.begin(), values.end(), std::mem_fn(&Json::is_number)))
    reject(Code::kInvalidValue, "an embedding must be a list of numbers");
  return {.embedding = values.get<std::vector<float>>()};
}

std::vector<Face> faces_with_embeddings(Call& call, const char* name) {
  constexpr std::size_t kMost = 1'000;
  const Json& lists = call.member(name);
  if (!lists.is_array() || lists.empty())
    reject(Code::kInvalidValue, fmt::format("{} must be a list of embeddings", name));
  if (lists.size() > kMost) refuse(413, "there are more than the limit of {} embeddings", kMost);
  std::vector<Face> faces;
  for (const Json& values : lists) faces.push_back(face_with_embedding(values));
  return faces;
}

Response recognize_embeddings(Call& call) {
  const int count = prediction_count(call);
  const std::vector<Face> given = faces_with_embeddings(call, "embeddings");
  const std::vector<Face> named = call.handles->gallery.identify(given, {.top = count});
  std::vector<Members> results;
  for (std::size_t i = 0; i < given.size(); ++i) {
    results.push_back({{"embedding", embedding_value(given[i].embedding)},
                       {"similarities", subjects_of(call, named[i], count)}});
  }
  return json_response(Members{{"result", Value::array(results, Value::object)}});
}

Response similarities_to(Call& call, const Face& source, const char* targets) {
  const auto result = [&](const Face& face) {
    return Value::object({{"embedding", embedding_value(face.embedding)},
                          {"similarity", similarity_between(call, source, face)}});
  };
  return json_response(Members{{"result", Value::array(faces_with_embeddings(call, targets), result)}});
}

Response verify_embeddings_by_example(Call& call) {
  return similarities_to(call, call.example(), "embeddings");
}

Response verify_embeddings(Call& call) {
  return similarities_to(call, face_with_embedding(call.member("source")), "targets");
}

}  // namespace

std::span<const Handler> matching_handlers() {
  static constexpr Handler kHandlers[] = {
      {"POST", "/detection/detect", Lane::kPictures, detect},
      {"POST", "/recognition/recognize", Lane::kPictures, recognize},
      {"POST", "/verification/verify", Lane::kPictures, verify_pictures},
      {"POST", "/recognition/faces/{image}/verify", Lane::kPictures, verify_example},
      {"POST", "/recognition/embeddings/recognize", Lane::kPictures, recognize_embeddings},
      {"POST", "/recognition/embeddings/faces/{image}/verify", Lane::kPictures, verify_embeddings_by_example},
      {"POST", "/verification/embeddings/verify", Lane::kPictures, verify_embeddings},
  };
  return kHandlers;
}

}  // namespace mien::server::compreface
