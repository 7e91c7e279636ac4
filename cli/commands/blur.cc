#include "mien/blur.h"

#include "commands/redaction.h"
#include "commands/videos.h"
#include "fail.h"
#include "output/result_printer.h"
#include "text.h"

namespace mien::cli {
namespace {

/// Whether any face may stay clear.
bool has_exceptions(const BlurOptions& blur) {
  return !blur.gallery.empty() || !blur.except_photos.empty() || !blur.except_tracks.empty() ||
         !blur.plan.empty();
}

void report_clear_faces(const std::string& file, const Photo& photo, Console& console) {
  for (const Face& face : photo.left_clear) {
    const std::string who = face.identity
                                ? fmt::format("{} ({:.2f})", face.identity->name, face.identity->similarity)
                                : "a stranger";
    console.notice(fmt::format("{}: {} is left clear at {:.0f},{:.0f}", file, who, face.box.x, face.box.y));
  }
}

Status blur_photos(const Redaction& redaction, const Inputs& inputs, const Options& options,
                   Console& console) {
  ResultPrinter printer(inputs, {.left_clear = has_exceptions(redaction.blur)}, options, console);
  const auto add = [&](Photo photo) {
    if (photo.error.empty() && options.format != Format::kJson)
      report_clear_faces(inputs.pictures()[photo.index].name(), photo, console);
    printer.add({std::move(photo)});
  };
  blur_pictures(inputs.pictures(), redaction.outputs, add, redaction.blur, options.engine);
  return printer.finish();
}

/// Lists the moments to check, and those with a face left clear. Only a gallery gives columns for names.
void print_moments(const BlurSummary& summary, bool with_names, Format format, Console& console) {
  constexpr const char* kKinds[] = {"unseen", "faint", "uncertain", "visible"};
  Listing listing = {{{"doubt"}, {"track"}}};
  add_moment_columns(listing.columns);
  if (with_names)
    listing.columns.insert(listing.columns.end(), {{"name"}, {"person", false}, {"similarity"}});
  const std::size_t place_column = listing.columns.size();
  listing.columns.insert(listing.columns.end(), {{"risk"}, {"frame"}, {"x"}, {"y"}, {"width"}, {"height"}});
  const auto add = [&](const char* kind, int track, const Moment& moment) -> std::vector<Value>& {
    std::vector<Value>& row =
        listing.rows.emplace_back(std::vector{Value::text(kind), Value::integer(track)});
    add_moment(row, moment);
    return row;
  };
  for (const Doubt& doubt : summary.doubts) {
    std::vector<Value>& row = add(kKinds[static_cast<int>(doubt.kind)], doubt.track, doubt.moment);
    row.resize(place_column);
    row.insert(row.end(), {Value::rounded(doubt.risk, 2), Value::integer(doubt.frame)});
    for (const float pixels : {doubt.box.x, doubt.box.y, doubt.box.width, doubt.box.height})
      row.push_back(Value::integer(static_cast<int>(pixels)));
  }
  for (const Appearance& clear : summary.left_clear) {
    std::vector<Value>& row = add("clear", clear.track, clear.moment);
    if (const std::optional<Match>& identity = clear.identity) {
      row.insert(row.end(),
                 {Value::text(identity->name), Value::integer(identity->person),
                  Value::rounded(identity->similarity, format == Format::kTable ? 3 : kSimilarityDecimals)});
    }
    row.resize(listing.columns.size());
  }
  if (format != Format::kTable || !listing.rows.empty()) print_listing(listing, format, console);
}

}  // namespace

Status blur(const Options& options, Console& console) {
  Redaction redaction = redaction_of(options);
  if (redaction.photos) return blur_photos(redaction, *redaction.photos, options, console);

  BlurOptions& blur = redaction.blur;
  InterruptGuard interrupts(console);
  blur.progress = interrupts.progress(/*throws=*/true);
  const BlurSummary summary = blur_video(redaction.video.value(), redaction.outputs[0], blur, options.engine);
  print_moments(summary, !blur.gallery.empty() || !blur.except_photos.empty(), options.format, console);
  console.notice(fmt::format(
      "{}: {} covered in {}; {} to check{}", redaction.outputs[0].string(),
      counted(summary.tracks, "track", "tracks"), counted(summary.frames, "frame", "frames"),
      counted(summary.doubts.size(), "moment", "moments"),
      has_exceptions(blur) ? fmt::format(", and {} with a face left clear", summary.left_clear.size()) : ""));
  return Status::kAllDone;
}

}  // namespace mien::cli
