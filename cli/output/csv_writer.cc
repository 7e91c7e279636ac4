#include <fmt/core.h>

#include <optional>

#include "output/table.h"
#include "output/value.h"
#include "output/writer.h"
#include "text.h"

namespace mien::cli {
namespace {

constexpr std::size_t kLandmarks = 5;
constexpr std::size_t kPoseColumns = 4;

/// The lengths of a face's lists. They are the same for every face, and known from the first.
struct Lengths {
  std::size_t embedding = 0;
  std::size_t matches = 0;
};

std::string header_of(const OutputFields& keys, Lengths lengths) {
  std::string text = "file,width,height,box_x,box_y,box_w,box_h,score";
  for (std::size_t i = 0; i < kLandmarks; ++i) text += fmt::format(",landmarks_{0}_x,landmarks_{0}_y", i);
  text += ",pose_yaw,pose_pitch,pose_roll,pose_direction";
  for (std::size_t i = 0; i < lengths.embedding; ++i) text += fmt::format(",embedding_{}", i);
  if (keys.identity) text += ",name,person,similarity";
  for (std::size_t i = 0; i < lengths.matches; ++i) {
    text += fmt::format(",matches_{0}_name,matches_{0}_person,matches_{0}_similarity", i);
  }
  if (keys.enrollment) text += ",name,person,id,added";
  for (const std::string& name : keys.attributes) text += csv_attribute_titles(name);
  if (keys.stored) text += keys.likeness ? ",name,person,similarity,id,group" : ",name,person,id,group";
  if (keys.contacts) text += ",uid,email";
  for (std::size_t i = 0; keys.contacts && i < lengths.matches; ++i)
    text += fmt::format(",matches_{0}_uid,matches_{0}_email", i);
  return text + "\r\n";
}

class CsvWriter : public Writer {
 public:
  CsvWriter(OutputFields keys, Console& console) : keys_(std::move(keys)), console_(console) {}

  void write(std::string_view file, const Result& result) override {
    std::string text;
    for (const Face& face : result.photo.faces) {
      if (!lengths_) {
        lengths_ = {keys_.embedding ? face.embedding.size() : 0, face.matches.size()};
        text = header_of(keys_, *lengths_);
      }
      text += csv_row(values_of(file, result, face, *lengths_), console_);
    }
    console_.print(text);
  }

  void finish() override {
    if (!lengths_) console_.print(header_of(keys_, {}));
  }

 private:
  std::vector<Value> values_of(std::string_view file, const Result& result, const Face& face,
                               Lengths lengths) const {
    std::vector row = {Value::text(file), Value::integer(result.photo.width),
                       Value::integer(result.photo.height)};
    const auto add_pixels = [&](std::initializer_list<float> values) {
      for (const float value : values) row.push_back(Value::rounded(value, kPixelDecimals));
    };
    const auto add_person = [&](const std::optional<Match>& match) {
      row.push_back(match ? Value::text(match->name) : Value());
      row.push_back(match ? Value::integer(match->person) : Value());
    };
    const auto add_similarity = [&](std::optional<float> similarity) {
      row.push_back(similarity ? Value::rounded(*similarity, kSimilarityDecimals) : Value());
    };

    add_pixels({face.box.x, face.box.y, face.box.width, face.box.height});
    row.push_back(Value::rounded(face.score, kScoreDecimals));
    const std::size_t after_landmarks = row.size() + 2 * kLandmarks;
    for (const Point& landmark : face.landmarks) add_pixels({landmark.x, landmark.y});
    row.resize(after_landmarks);
    if (face.pose) {
      for (const float angle : {face.pose->yaw, face.pose->pitch, face.pose->roll})
        row.push_back(Value::rounded(angle, kAngleDecimals));
      row.push_back(Value::text(name_of(face.pose->direction)));
    }
    row.resize(after_landmarks + kPoseColumns);
    for (std::size_t i = 0; i < lengths.embedding; ++i) row.push_back(Value::exact(face.embedding.at(i)));
    if (keys_.identity || keys_.enrollment) add_person(face.identity);
    if (keys_.identity) add_similarity(face.similarity);
    const std::size_t after_matches = row.size() + 3 * lengths.matches;
    for (const Match& match : face.matches) {
      add_person(match);
      add_similarity(match.similarity);
    }
    row.resize(after_matches);
    if (keys_.enrollment) row.insert(row.end(), {Value::integer(result.id), Value::boolean(result.added)});
    for (const Attribute& attribute : face.attributes)
      row.insert(row.end(), {Value::text(attribute.label), Value::rounded(attribute.score, kScoreDecimals)});
    if (keys_.stored) add_person(face.identity);
    if (keys_.likeness) add_similarity(face.similarity);
    if (keys_.stored) row.insert(row.end(), {Value::integer(face.id), Value::handle(face.group)});
    if (keys_.contacts) add_contacts(face, lengths, row);
    return row;
  }

  static void add_contacts(const Face& face, Lengths lengths, std::vector<Value>& row) {
    const std::size_t end = row.size() + 2 * (1 + lengths.matches);
    const auto add = [&](const Match& match) {
      row.insert(row.end(), {Value::text_or_null(match.uid), Value::text_or_null(match.email)});
    };
    add(face.identity.value_or(Match()));
    for (const Match& match : face.matches) add(match);
    row.resize(end);
  }

  OutputFields keys_;
  Console& console_;
  std::optional<Lengths> lengths_;  // Set once the header is out.
};

}  // namespace

std::string csv_attribute_titles(const std::string& name) {
  const auto title = [&](const char* key) {
    return csv_string(fmt::format("attributes_{}_{}", printable(name), key));
  };
  return fmt::format(",{},{}", title("label"), title("score"));
}

std::unique_ptr<Writer> make_csv_writer(const OutputFields& keys, Console& console) {
  return std::make_unique<CsvWriter>(keys, console);
}

}  // namespace mien::cli
