#include <array>

#include "output/face_values.h"
#include "output/writer.h"

namespace mien::cli {
namespace {

Value point_value(const Point& point) { return Value::array(std::array{point.x, point.y}, pixel_value); }

Value mesh_point_value(const MeshPoint& point) {
  return Value::array(std::array{point.x, point.y, point.z}, pixel_value);
}

Value match_value(const Match& match) {
  Members object;
  add_person(object, match);
  object.emplace_back("similarity", similarity_value(match.similarity));
  return Value::object(object);
}

Value pose_value(const Pose& pose) {
  return Value::object({{"yaw", angle_value(pose.yaw)},
                        {"pitch", angle_value(pose.pitch)},
                        {"roll", angle_value(pose.roll)},
                        {"direction", Value::text(name_of(pose.direction))}});
}

Value face_value(const Face& face, const OutputFields& fields, const Result& result) {
  Members object = {{"box", box_value(face.box)},
                    {"score", score_value(face.score)},
                    {"landmarks", Value::array(face.landmarks, point_value)}};
  if (face.pose) object.emplace_back("pose", pose_value(*face.pose));
  if (fields.embedding) object.emplace_back("embedding", Value::array(face.embedding, Value::exact));
  if (fields.identity || fields.enrollment || fields.stored) add_person(object, face.identity);
  if (fields.identity || fields.similarity)
    object.emplace_back("similarity", similarity_value(face.similarity));
  if (fields.matches > 0) object.emplace_back("matches", Value::array(face.matches, match_value));
  if (fields.enrollment || fields.stored)
    object.emplace_back("id", Value::integer(fields.stored ? face.id : result.id));
  if (fields.enrollment) object.emplace_back("added", Value::boolean(result.added));
  if (fields.stored) object.emplace_back("group", Value::id_or_null(face.group));
  if (face.scene) {
    object.insert(object.end(), {{"start", seconds_value(face.scene->start)},
                                 {"end", seconds_value(face.scene->end)},
                                 {"time", seconds_value(face.scene->time)}});
  }
  add_attributes(object, face.attributes);
  if (!face.embedding.empty() || fields.stored) object.emplace_back("quality", score_value(face.quality));
  if (fields.liveness) object.emplace_back("liveness", liveness_value(face.liveness));
  if (fields.crop) object.emplace_back("crop", Value::text_or_null(result.crop_of(face)));
  if (fields.mesh) object.emplace_back("mesh", Value::array(face.mesh, mesh_point_value));
  return Value::object(object);
}

class JsonWriter : public Writer {
 public:
  JsonWriter(OutputFields fields, Console& console) : fields_(std::move(fields)), console_(console) {}

  void write(std::string_view file, const Result& result) override {
    console_.print(json_line(photo_members(file, result, fields_)));
  }

  void write_error(std::string_view file, std::string_view cause) override {
    console_.print(json_line({{"file", Value::text(file)}, {"error", Value::text(cause)}}));
  }

 private:
  OutputFields fields_;
  Console& console_;
};

}  // namespace

Members photo_members(std::string_view file, const Result& result, const OutputFields& fields) {
  const auto faces_value = [&](const std::vector<Face>& faces, const OutputFields& wanted) {
    return Value::array(faces, [&](const Face& face) { return face_value(face, wanted, result); });
  };
  const Photo& photo = result.photo;
  Members object = {{"file", Value::text(file)},
                    {"width", Value::integer(photo.width)},
                    {"height", Value::integer(photo.height)},
                    {"faces", faces_value(photo.faces, fields)}};
  if (fields.left_clear) object.emplace_back("left_clear", faces_value(photo.left_clear, {.identity = true}));
  return object;
}

Members someone_members(const Someone& someone) {
  return {{"person", Value::id_or_null(someone.person)},
          {"group", Value::id_or_null(someone.groups.empty() ? 0 : someone.groups[0])},
          {"faces", Value::integer(static_cast<std::int64_t>(someone.faces))},
          {"name", Value::text_or_null(someone.name)},
          {"groups", Value::array(someone.groups, Value::integer)},
          {"uid", Value::text_or_null(someone.uid)},
          {"email", Value::text_or_null(someone.email)}};
}

Value box_value(const Box& box) {
  return Value::array(std::array{box.x, box.y, box.width, box.height}, pixel_value);
}

void add_person(Members& object, const std::optional<Match>& match) {
  object.emplace_back("name", name_value(match));
  object.emplace_back("person", person_value(match));
  if (!match || (match->uid.empty() && match->email.empty())) return;
  object.emplace_back("uid", Value::text_or_null(match->uid));
  object.emplace_back("email", Value::text_or_null(match->email));
}

void add_attributes(Members& object, std::span<const Attribute> attributes) {
  Members by_name;
  for (const Attribute& attribute : attributes) {
    by_name.emplace_back(attribute.name, Value::object({{"label", Value::text(attribute.label)},
                                                        {"score", score_value(attribute.score)}}));
  }
  if (!by_name.empty()) object.emplace_back("attributes", Value::object(by_name));
}

std::unique_ptr<Writer> make_json_writer(const OutputFields& fields, Console& console) {
  return std::make_unique<JsonWriter>(fields, console);
}

}  // namespace mien::cli
