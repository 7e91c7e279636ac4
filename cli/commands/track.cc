#include <utility>

#include "commands/videos.h"
#include "fail.h"
#include "output/writer.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kTimeDecimals = 6;

Value pixels(float value) { return Value::rounded(value, kPixelDecimals); }
Value name_value(const std::optional<Match>& identity) {
  return identity ? Value::text(identity->name) : Value();
}
Value person_value(const std::optional<Match>& identity) {
  return identity ? Value::integer(identity->person) : Value();
}

std::string json_line(const TrackedFrame& frame) {
  const auto object = [](const TrackedFace& face) {
    const Box& box = face.box;
    return fmt::format(
        R"({{"track": {}, "box": [{}, {}, {}, {}], "score": {}, "name": {}, "person": {}{}{}}})", face.track,
        pixels(box.x).json(), pixels(box.y).json(), pixels(box.width).json(), pixels(box.height).json(),
        Value::rounded(face.score, kScoreDecimals).json(), name_value(face.identity).json(),
        person_value(face.identity).json(), json_contact(face.identity.value_or(Match())),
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
                       name_value(face.identity),   person_value(face.identity)};
    const std::size_t columns = row.size() + 2 * options.engine.attributes.size();
    for (const Attribute& attribute : face.attributes)
      row.insert(row.end(), {Value::text(attribute.label), Value::rounded(attribute.score, kScoreDecimals)});
    row.resize(columns);
    text += csv_row(row, console);
  }
  return text;
}

void print_summary(const TrackingSummary& summary, Format format, Console& console) {
  Listing listing = {{{"track"}, {"name"}, {"person", false}}};
  add_moment_columns(listing.columns);
  for (const Appearance& appearance : summary.appearances) {
    listing.rows.push_back({Value::integer(appearance.track), name_value(appearance.identity),
                            person_value(appearance.identity)});
    add_moment(listing.rows.back(), appearance.moment);
  }
  print_listing(listing, format, console);
}

}  // namespace

Status track(const Options& options, Console& console) {
  InterruptGuard interrupts(console);
  const Video video = video_of(options.operands[0]);
  std::error_code ignored;
  const bool is_endless = video.frames.empty() && !fs::is_regular_file(video.name, ignored);
  PlaybackOptions playback = options.playback;
  playback.output = options.output;
  playback.progress = interrupts.progress(!is_endless);

  const bool by_frame = options.format != Format::kTable && !options.summary;
  bool started = false;
  const auto report = [&](const TrackedFrame& frame) {
    if (by_frame && options.format == Format::kCsv && !std::exchange(started, true))
      console.print(csv_header(options));
    if (by_frame)
      console.print(options.format == Format::kJson ? json_line(frame) : csv_rows(frame, options, console));
    return !(is_endless && InterruptGuard::is_asked_to_stop());
  };
  const auto conclude = [&](const TrackingSummary& summary) {
    console.progress(1, 1);
    if (!by_frame) print_summary(summary, options.format, console);
    console.notice(fmt::format(
        "{}, {} with detection{}", counted(summary.frames, "frame", "frames"), summary.detections,
        summary.dropped > 0 ? fmt::format("; {} more were dropped to keep up", summary.dropped) : ""));
  };
  TrackerOptions tracking = options.tracking;
  tracking.threshold = options.threshold;
  try {
    conclude(track_video(video, report, tracking, playback, options.engine));
  } catch (const StreamLost& loss) {
    conclude(loss.summary());
    throw;
  }
  return Status::kAllDone;
}

}  // namespace mien::cli
