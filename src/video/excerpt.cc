#include "video/excerpt.h"

#include <algorithm>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "video/probe.h"

namespace mien::video {
namespace {

// In a transport stream, a seek may land after the key frame that the scene needs.
constexpr double kLongestKeyFrameGap = 15;

/// Someone waits for a preview, so files that have an index are not read from earlier on.
double lead_for_previews(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension());
  return extension == ".mp4" || extension == ".mov" || extension == ".mkv" || extension == ".webm"
             ? 0
             : kLongestKeyFrameGap;
}

/// The beginning of a command that takes the video from `start` on, and decodes `lead` seconds before that.
std::vector<std::string> ffmpeg_from(const std::string& file, double start, double lead) {
  lead = std::min(start, lead);
  std::vector<std::string> command = {"ffmpeg", "-nostdin", "-v", "error", "-y"};
  if (start > lead) append(command, {"-ss", fmt::format("{:.3f}", start - lead)});
  append(command, file_input(file));
  append(command, {"-ss", fmt::format("{:.3f}", lead), "-map", "0:V:0"});
  return command;
}

std::vector<std::uint8_t> output_of(std::vector<std::string> command) {
  constexpr std::size_t kMaxBytes = 256 << 20;
  Pipe output = Pipe::for_reading();
  command.emplace_back("pipe:1");
  Process ffmpeg(command, "ffmpeg", {.output = &output.writer});
  output.writer = {};
  std::vector<std::uint8_t> bytes = output.reader.drain(kMaxBytes);
  if (bytes.size() > kMaxBytes) fail("the scene is larger than {} MiB", kMaxBytes >> 20);
  if (const std::string failure = ffmpeg.wait(); !failure.empty())
    fail("the scene cannot be read ({})", plain_message(failure));
  return bytes;
}

}  // namespace

void write_excerpt(const std::string& file, double start, double end, const std::filesystem::path& output) {
  const AtomicFile excerpt(output);
  std::vector<std::string> command = ffmpeg_from(file, start, kLongestKeyFrameGap);
  append(command, {"-map_metadata", "0", "-t", fmt::format("{:.3f}", end - start), "-map", "0:a:0?",
                   "-fps_mode", "vfr", "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p|yuv420p10le",
                   "-preset", "veryfast", "-crf", "20", "-f", "mp4", "file:" + excerpt.temporary().native()});
  if (const std::string failure = Process(command, "ffmpeg", {}).wait(); !failure.empty())
    fail("a scene cannot be cut out of it ({})", plain_message(failure));
  excerpt.finish();
}

std::vector<std::uint8_t> encode_for_browsers(const std::string& file, double start, double end,
                                              bool as_webm) {
  std::vector<std::string> command = ffmpeg_from(file, start, lead_for_previews(file));
  append(command,
         {"-map_metadata", "-1", "-t", fmt::format("{:.3f}", end - start), "-map", "0:a:0?", "-ac", "2",
          "-fps_mode", "vfr", "-pix_fmt", "yuv420p", "-vf",
          "scale='min(iw,960)':'min(ih,960)':force_original_aspect_ratio=decrease:force_divisible_by=2"});
  if (as_webm) {
    append(command,
           {"-c:v", "libvpx", "-deadline", "realtime", "-cpu-used", "8", "-b:v", "2M", "-f", "webm"});
  } else {
    append(command, {"-preset", "ultrafast", "-movflags", "frag_keyframe+empty_moov", "-f", "mp4"});
  }
  return output_of(std::move(command));
}

std::vector<std::uint8_t> read_still(const std::string& file, double time) {
  constexpr double kRoundingOfTimes = 0.002;
  std::vector<std::string> command =
      ffmpeg_from(file, std::max(time - kRoundingOfTimes, 0.), lead_for_previews(file));
  append(command, {"-frames:v", "1", "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe"});
  return output_of(std::move(command));
}

}  // namespace mien::video
