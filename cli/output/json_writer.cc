#include <fmt/core.h>

#include <array>

#include "output/value.h"
#include "output/writer.h"
#include "text.h"

namespace mien::cli {
namespace {

std::string json_pixels(float value) { return Value::rounded(value, kPixelDecimals).json(); }
std::string similarity(float value) { return Value::rounded(value, kSimilarityDecimals).json(); }
std::string exact(float value) { return Value::exact(value).json(); }
std::string point(const Point& landmark) { return array_of(std::array{landmark.x, landmark.y}, json_pixels); }

std::string person_keys(const Match& match) {
  std::string text = fmt::format(R"("name": {}, "person": {})", json_string(match.name), match.person);
  return text += json_contact(match);
}

std::string match_object(const Match& match) {
  return fmt::format(R"({{{}, "similarity": {}}})", person_keys(match), similarity(match.similarity));
}

std::string pose_object(const Pose& pose) {
  const auto angle = [](float value) { return Value::rounded(value, kAngleDecimals).json(); };
  return fmt::format(R"({{"yaw": {}, "pitch": {}, "roll": {}, "direction": "{}"}})", angle(pose.yaw),
                     angle(pose.pitch), angle(pose.roll), name_of(pose.direction));
}

class JsonWriter : public Writer {
 public:
  JsonWriter(OutputFields keys, Console& console) : keys_(std::move(keys)), console_(console) {}

  void write(std::string_view file, const Result& result) override {
    const Photo& photo = result.photo;
    std::string faces =
        array_of(photo.faces, [&](const Face& face) { return face_object(face, keys_, result); });
    if (keys_.left_clear) {
      faces += R"(, "left_clear": )" + array_of(photo.left_clear, [&](const Face& face) {
                 return face_object(face, {.identity = true}, result);
               });
    }
    print_line(fmt::format(R"({{"file": {}, "width": {}, "height": {}, "faces": {}}})", json_string(file),
                           photo.width, photo.height, faces));
  }

  void write_error(std::string_view file, std::string_view cause) override {
    print_line(fmt::format(R"({{"file": {}, "error": {}}})", json_string(file), json_string(cause)));
  }

 private:
  void print_line(std::string line) { console_.print(line += '\n'); }

  static std::string face_object(const Face& face, const OutputFields& keys, const Result& result) {
    const std::array box = {face.box.x, face.box.y, face.box.width, face.box.height};
    std::string text =
        fmt::format(R"({{"box": {}, "score": {}, "landmarks": {})", array_of(box, json_pixels),
                    Value::rounded(face.score, kScoreDecimals).json(), array_of(face.landmarks, point));
    if (face.pose) text += R"(, "pose": )" + pose_object(*face.pose);
    if (keys.embedding) text += R"(, "embedding": )" + array_of(face.embedding, exact);
    if (keys.identity || keys.enrollment || keys.stored) {
      text += face.identity ? ", " + person_keys(*face.identity) : R"(, "name": null, "person": null)";
    }
    if (keys.identity || keys.likeness)
      text += R"(, "similarity": )" + (face.similarity ? similarity(*face.similarity) : "null");
    if (keys.matches > 0) text += R"(, "matches": )" + array_of(face.matches, match_object);
    if (keys.enrollment) text += fmt::format(R"(, "id": {}, "added": {})", result.id, result.added);
    if (keys.stored)
      text += fmt::format(R"(, "id": {}, "group": {})", face.id, Value::handle(face.group).json());
    text += json_attributes(face.attributes);
    return text += '}';
  }

  OutputFields keys_;
  Console& console_;
};

}  // namespace

std::string json_contact(const Match& match) {
  if (match.uid.empty() && match.email.empty()) return {};
  return fmt::format(R"(, "uid": {}, "email": {})", Value::text_or_null(match.uid).json(),
                     Value::text_or_null(match.email).json());
}

std::string json_attributes(std::span<const Attribute> attributes) {
  std::string text;
  for (const Attribute& attribute : attributes) {
    text += fmt::format(R"({}{}: {{"label": {}, "score": {}}})", text.empty() ? "" : ", ",
                        json_string(attribute.name), json_string(attribute.label),
                        Value::rounded(attribute.score, kScoreDecimals).json());
  }
  return text.empty() ? text : R"(, "attributes": {)" + text + '}';
}

std::unique_ptr<Writer> make_json_writer(const OutputFields& keys, Console& console) {
  return std::make_unique<JsonWriter>(keys, console);
}

}  // namespace mien::cli
