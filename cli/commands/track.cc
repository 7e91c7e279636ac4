#include <utility>

#include "commands/videos.h"
#include "fail.h"
#include "output/face_values.h"
#include "output/writer.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kTimeDecimals = 6;

Value tracked_face_value(const TrackedFace& face) {
  Members object = {{"track", Value::integer(face.track)},
                    {"box", box_value(face.box)},
                    {"score", score_value(face.score)}};
  add_person(object, face.identity);
  add_attributes(object, face.attributes);
  return Value::object(object);
}

std::string frame_json(const TrackedFrame& frame) {
  return json_line({{"frame", Value::integer(frame.index)},
                    {"time", Value::rounded_with_point(frame.time, kTimeDecimals)},
                    {"faces", Value::array(frame.faces, tracked_face_value)}});
}

std::string csv_header(const Options& options) {
  std::string text = "frame,time,track,box_x,box_y,box_w,box_h,score,name,person";
  for (const fs::path& model : options.engine.attributes) text += csv_attribute_titles(model.stem());
  return text + "\r\n";
}

std::string csv_rows(const TrackedFrame& frame, const Options& options, const Console& console) {
  std::string text;
  for (const TrackedFace& face : frame.faces) {
    std::vector row = {Value::integer(frame.index),  Value::rounded(frame.time, kTimeDecimals),
                       Value::integer(face.track),   pixel_value(face.box.x),
                       pixel_value(face.box.y),      pixel_value(face.box.width),
                       pixel_value(face.box.height), score_value(face.score),
                       name_value(face.identity),    person_value(face.identity)};
    const std::size_t columns = row.size() + 2 * options.engine.attributes.size();
    for (const Attribute& attribute : face.attributes)
      row.insert(row.end(), {Value::text(attribute.label), score_value(attribute.score)});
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
      console.print(options.format == Format::kJson ? frame_json(frame) : csv_rows(frame, options, console));
    return !(is_endless && InterruptGuard::stop_requested());
  };
  const auto print_totals = [&](const TrackingSummary& summary) {
    console.progress(1, 1);
    if (!by_frame) print_summary(summary, options.format, console);
    console.notice(fmt::format(
        "{}, {} with detection{}", counted(summary.frames, "frame", "frames"), summary.detections,
        summary.dropped > 0 ? fmt::format("; {} more were dropped to keep up", summary.dropped) : ""));
  };
  TrackerOptions tracking = options.tracking;
  tracking.threshold = options.threshold;
  try {
    print_totals(track_video(video, report, tracking, playback, options.engine));
  } catch (const StreamLost& loss) {
    print_totals(loss.summary());
    throw;
  }
  return Status::kAllDone;
}

}  // namespace mien::cli
