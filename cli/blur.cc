#include "mien/blur.h"

#include "draw_plan.h"
#include "fail.h"
#include "report.h"
#include "text.h"
#include "videos.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

Status blur_photos(const Options& options, const BlurOptions& blur, bool to_folder, Console& console) {
  const Inputs inputs(std::span(options.operands).first(1));
  const fs::path output = options.operands[1];
  std::vector<fs::path> outputs(inputs.pictures().size(), output);
  if (to_folder && !outputs.empty()) std::ranges::copy(plan_drawing(inputs, output), outputs.begin());
  std::error_code ignored;
  for (const fs::path& copy : outputs) {
    if (to_folder) fs::create_directories(copy.parent_path(), ignored);
  }
  Report report(inputs, {}, options, console);
  blur_pictures(inputs.pictures(), outputs, report.sink(), blur, options.engine);
  return report.finish();
}

void print_doubts(const BlurSummary& summary, Format format, Console& console) {
  constexpr const char* kKinds[] = {"unseen", "faint", "uncertain"};
  Listing listing = {{{"doubt"}, {"track"}}};
  add_moment_columns(listing.columns);
  for (const Doubt& doubt : summary.doubts) {
    listing.rows.push_back({Value::text(kKinds[static_cast<int>(doubt.kind)]), Value::integer(doubt.track)});
    add_moment(listing.rows.back(), doubt.moment);
  }
  if (format != Format::kTable || !listing.rows.empty()) print_listing(listing, format, console);
}

}  // namespace

Status blur(const Options& options, Console& console) {
  const std::string& input = options.operands[0];
  const fs::path output = options.operands[1];
  BlurOptions blur = options.blur;
  blur.only = options.tracking.only;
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

  Vigil vigil(console);
  blur.progress = vigil.progress(/*throws=*/true);
  const BlurSummary summary = blur_video(video_of(input), output, blur, options.engine);
  print_doubts(summary, options.format, console);
  console.notice(fmt::format(
      "{}: {} covered in {}; {} to check", output.string(), counted(summary.tracks, "track", "tracks"),
      counted(summary.frames, "frame", "frames"), counted(summary.doubts.size(), "moment", "moments")));
  return Status::kAllDone;
}

}  // namespace mien::cli
