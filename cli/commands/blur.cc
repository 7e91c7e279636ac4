#include "mien/blur.h"

#include "commands/videos.h"
#include "fail.h"
#include "mien/outputs.h"
#include "output/draw_plan.h"
#include "output/result_printer.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

void report_clear_faces(const std::string& file, const Photo& photo, Console& console) {
  for (const Face& face : photo.left_clear) {
    const std::string who = face.identity
                                ? fmt::format("{} ({:.2f})", face.identity->name, face.identity->similarity)
                                : "a stranger";
    console.notice(fmt::format("{}: {} is left clear at {:.0f},{:.0f}", file, who, face.box.x, face.box.y));
  }
}

Status blur_photos(const Options& options, const BlurOptions& blur, bool to_folder, Console& console) {
  Inputs inputs(std::span(options.operands).first(1));
  for (const fs::path& folder : inputs.folders()) {
    for (std::string& video : find_videos(folder))
      inputs.add_error(std::move(video),
                       "this is a video, and was passed over. Give it to `mien blur` by itself");
  }
  const fs::path output = options.operands[1];
  std::vector<fs::path> outputs(inputs.pictures().size(), output);
  if (to_folder && !outputs.empty())
    std::ranges::copy(plan_drawing(inputs, output, options.engine), outputs.begin());
  if (!to_folder && options.operands[0] == kStandardInput)
    check_outputs(std::array{Output{output}}, std::array{fs::path("/dev/stdin")}, options.engine);
  std::error_code ignored;
  for (const fs::path& copy : outputs) {
    if (to_folder) fs::create_directories(copy.parent_path(), ignored);
  }
  ResultPrinter printer(inputs, {.left_clear = !blur.gallery.empty()}, options, console);
  const auto add = [&](Photo photo) {
    if (photo.error.empty() && options.format != Format::kJson)
      report_clear_faces(inputs.pictures()[photo.index].name(), photo, console);
    printer.add({std::move(photo)});
  };
  blur_pictures(inputs.pictures(), outputs, add, blur, options.engine);
  return printer.finish();
}

/// Lists the moments to check, and those with a face left clear. Only a gallery gives columns for names.
void print_moments(const BlurSummary& summary, bool with_names, Format format, Console& console) {
  constexpr const char* kKinds[] = {"unseen", "faint", "uncertain"};
  Listing listing = {{{"doubt"}, {"track"}}};
  add_moment_columns(listing.columns);
  if (with_names)
    listing.columns.insert(listing.columns.end(), {{"name"}, {"person", false}, {"similarity"}});
  const auto add = [&](const char* kind, int track, const Moment& moment,
                       const std::optional<Match>& identity) {
    std::vector row = {Value::text(kind), Value::integer(track)};
    add_moment(row, moment);
    if (identity) {
      row.insert(row.end(),
                 {Value::text(identity->name), Value::integer(identity->person),
                  Value::rounded(identity->similarity, format == Format::kTable ? 3 : kSimilarityDecimals)});
    }
    row.resize(listing.columns.size());
    listing.rows.push_back(std::move(row));
  };
  for (const Doubt& doubt : summary.doubts)
    add(kKinds[static_cast<int>(doubt.kind)], doubt.track, doubt.moment, {});
  for (const Appearance& clear : summary.left_clear) add("clear", clear.track, clear.moment, clear.identity);
  if (format != Format::kTable || !listing.rows.empty()) print_listing(listing, format, console);
}

}  // namespace

Status blur(const Options& options, Console& console) {
  const std::string& input = options.operands[0];
  const fs::path output = options.operands[1];
  BlurOptions blur = options.blur;
  blur.only = options.tracking.only;
  blur.nvenc = options.playback.nvenc;
  blur.threshold = options.threshold;
  blur.gallery = options.tracking.gallery;
  if (!blur.gallery.empty() && blur.only.empty() && blur.except.empty())
    fail("--gallery needs --except NAME or --only NAME");

  std::error_code ignored;
  const bool from_folder = fs::is_directory(input, ignored);
  const bool to_folder = fs::is_directory(output, ignored) || !output.has_extension();
  const bool is_animation =
      lower_case(fs::path(input).extension()) == ".gif" && !to_folder && !is_picture(output);
  const bool from_photo = fs::is_regular_file(input, ignored) ? is_picture(input) && !is_animation
                                                              : !from_folder && is_picture(output);
  if (from_photo || (from_folder && to_folder)) return blur_photos(options, blur, to_folder, console);

  InterruptGuard interrupts(console);
  blur.progress = interrupts.progress(/*throws=*/true);
  const BlurSummary summary = blur_video(video_of(input), output, blur, options.engine);
  print_moments(summary, !blur.gallery.empty(), options.format, console);
  console.notice(fmt::format(
      "{}: {} covered in {}; {} to check{}", output.string(), counted(summary.tracks, "track", "tracks"),
      counted(summary.frames, "frame", "frames"), counted(summary.doubts.size(), "moment", "moments"),
      blur.gallery.empty() ? "" : fmt::format(", and {} with a face left clear", summary.left_clear.size())));
  return Status::kAllDone;
}

}  // namespace mien::cli
