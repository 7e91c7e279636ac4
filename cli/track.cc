#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "fail.h"
#include "text.h"
#include "videos.h"
#include "writer.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kTimeDecimals = 6;

Value pixels(float value) { return Value::rounded(value, kPixelDecimals); }
Value name_in(const std::optional<Match>& identity) {
  return identity ? Value::text(identity->name) : Value();
}
Value person_in(const std::optional<Match>& identity) {
  return identity ? Value::integer(identity->person) : Value();
}

std::string json_line(const TrackedFrame& frame) {
  const auto object = [](const TrackedFace& face) {
    const Box& box = face.box;
    return fmt::format(
        R"({{"track": {}, "box": [{}, {}, {}, {}], "score": {}, "name": {}, "person": {}{}{}}})", face.track,
        pixels(box.x).json(), pixels(box.y).json(), pixels(box.width).json(), pixels(box.height).json(),
        Value::rounded(face.score, kScoreDecimals).json(), name_in(face.identity).json(),
        person_in(face.identity).json(), json_contact(face.identity.value_or(Match())),
        json_attributes(face.attributes));
  };
  std::string time = Value::rounded(frame.time, kTimeDecimals).json();
  if (time.find_first_of(".e") == std::string::npos) time += ".0";
  return fmt::format("{{\"frame\": {}, \"time\": {}, \"faces\": {}}}\n", frame.index, time,
                     array_of(frame.faces, object));
}

std::string csv_header(const Options& options) {
  std::string text = "frame,time,track,box_x,box_y,box_w,box_h,score,name,person";
  for (const fs::path& model : options.engine.attributes) text += csv_attribute_titles(model.stem());
  return text + "\r\n";
}

std::string csv_rows(const TrackedFrame& frame, const Options& options, const Console& console) {
  std::string text;
  for (const TrackedFace& face : frame.faces) {
    std::vector row = {Value::integer(frame.index), Value::rounded(frame.time, kTimeDecimals),
                       Value::integer(face.track),  pixels(face.box.x),
                       pixels(face.box.y),          pixels(face.box.width),
                       pixels(face.box.height),     Value::rounded(face.score, kScoreDecimals),
                       name_in(face.identity),      person_in(face.identity)};
    const std::size_t columns = row.size() + 2 * options.engine.attributes.size();
    for (const Attribute& attribute : face.attributes)
      row.insert(row.end(), {Value::text(attribute.label), Value::rounded(attribute.score, kScoreDecimals)});
    row.resize(columns);
    text += csv_row(row, console);
  }
  return text;
}

/// MOTChallenge text, which appears under its name only when it is whole.
class MotFile {
 public:
  explicit MotFile(const fs::path& path)
      : path_(path), partial_(path.parent_path() / fmt::format(".mien-{}.mot.part", getpid())) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) fail("{}: this is a folder, not a file", path.string());
    if (fs::is_other(path, ignored)) partial_.clear();  // A pipe or a device is written as it is.
    file_.open(partial_.empty() ? path_ : partial_);
    check();
  }
  ~MotFile() { unlink(partial_.c_str()); }
  MotFile(const MotFile&) = delete;
  MotFile& operator=(const MotFile&) = delete;

  /// Frames and pixels count from 1 there.
  void write(const TrackedFrame& frame) {
    for (const TrackedFace& face : frame.faces) {
      file_ << fmt::format("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.4f},-1,-1,-1\n", frame.index + 1, face.track,
                           face.box.x + 1, face.box.y + 1, face.box.width, face.box.height, face.score);
    }
    check();
  }

  void finish() {
    file_.close();
    if (file_ && !partial_.empty() && std::rename(partial_.c_str(), path_.c_str()) != 0)
      file_.setstate(std::ios::failbit);
    check();
  }

 private:
  void check() const {
    if (!file_) fail("{}: the file cannot be written ({})", path_.string(), last_cause());
  }

  fs::path path_;
  fs::path partial_;
  std::ofstream file_;
};

void check_mot_path(const Options& options, const Video& video) {
  std::error_code ignored;
  const auto is_same = [&](const fs::path& other) { return fs::equivalent(options.mot, other, ignored); };
  const bool is_input = is_same(video.name == "-" ? "/dev/stdin" : video.name) ||
                        is_same(options.tracking.gallery) ||
                        std::ranges::any_of(video.frames, is_same, &Picture::name);
  if (is_input) fail("{} is an input, and would be replaced", options.mot.string());
  if (fs::absolute(options.mot).lexically_normal() ==
      fs::absolute(options.output, ignored).lexically_normal())
    fail("{} is named for two results", options.mot.string());
}

void print_summary(const TrackingSummary& summary, Format format, Console& console) {
  Listing listing = {{{"track"}, {"name"}, {"person", false}}};
  add_moment_columns(listing.columns);
  for (const Appearance& appearance : summary.appearances) {
    listing.rows.push_back(
        {Value::integer(appearance.track), name_in(appearance.identity), person_in(appearance.identity)});
    add_moment(listing.rows.back(), appearance.moment);
  }
  print_listing(listing, format, console);
}

}  // namespace

Status track(const Options& options, Console& console) {
  Vigil vigil(console);
  const Video video = video_of(options.operands[0]);
  std::optional<MotFile> mot;
  if (!options.mot.empty()) {
    check_mot_path(options, video);
    mot.emplace(options.mot);
  }
  std::error_code ignored;
  const bool is_endless = video.frames.empty() && !fs::is_regular_file(video.name, ignored);
  PlaybackOptions playback = options.playback;
  playback.output = options.output;
  playback.progress = vigil.progress(!is_endless);

  const bool by_frame = options.format != Format::kTable && !options.summary;
  bool started = false;
  const auto report = [&](const TrackedFrame& frame) {
    if (by_frame && options.format == Format::kCsv && !std::exchange(started, true))
      console.print(csv_header(options));
    if (by_frame)
      console.print(options.format == Format::kJson ? json_line(frame) : csv_rows(frame, options, console));
    if (mot) mot->write(frame);
    return !(is_endless && Vigil::is_asked_to_stop());
  };
  const TrackingSummary summary = track_video(video, report, options.tracking, playback, options.engine);
  console.progress(1, 1);
  if (mot) mot->finish();
  if (!by_frame) print_summary(summary, options.format, console);
  console.notice(fmt::format(
      "{}, {} with detection{}", counted(summary.frames, "frame", "frames"), summary.detections,
      summary.dropped > 0 ? fmt::format("; {} more were dropped to keep up", summary.dropped) : ""));
  return Status::kAllDone;
}

}  // namespace mien::cli
