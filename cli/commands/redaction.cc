#include "commands/redaction.h"

#include "commands/videos.h"
#include "fail.h"
#include "mien/outputs.h"
#include "output/draw_plan.h"
#include "text.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

void list_photos(const Options& options, bool to_folder, Redaction& redaction) {
  Inputs& inputs = redaction.photos.emplace(std::span(options.operands).first(1));
  for (const fs::path& folder : inputs.folders()) {
    for (std::string& video : find_videos(folder))
      inputs.add_error(std::move(video),
                       "this is a video, and was passed over. Give it to `mien blur` by itself");
  }
  const fs::path output = options.operands[1];
  std::vector<fs::path>& outputs = redaction.outputs;
  outputs.assign(inputs.pictures().size(), output);
  if (to_folder && !outputs.empty())
    std::ranges::copy(plan_drawing(inputs, output, options.engine), outputs.begin());
  if (!to_folder && options.operands[0] == kStandardInput)
    check_outputs(std::array{Output{output}}, std::array{fs::path("/dev/stdin")}, options.engine);
  std::error_code ignored;
  for (const fs::path& copy : outputs) {
    if (to_folder) fs::create_directories(copy.parent_path(), ignored);
  }
}

}  // namespace

Redaction redaction_of(const Options& options) {
  const std::string& input = options.operands[0];
  const fs::path output = options.operands[1];
  Redaction redaction = {options.blur};
  BlurOptions& blur = redaction.blur;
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
  if (from_photo || (from_folder && to_folder)) {
    list_photos(options, to_folder, redaction);
  } else {
    redaction.video = video_of(input);
    redaction.outputs = {output};
  }
  return redaction;
}

}  // namespace mien::cli
