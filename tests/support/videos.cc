#include "support/videos.h"

#include <sstream>

#include "base/error.h"

namespace mien::test {

void run_ffmpeg(std::string_view options, const std::filesystem::path& output) {
  std::vector<std::string> command = {"ffmpeg", "-nostdin", "-v", "error", "-y"};
  std::istringstream words{std::string(options)};
  for (std::string word; words >> word;) command.push_back(word);
  command.push_back(output);
  if (const std::string failure = Process(command, "ffmpeg", {}).wait(); !failure.empty())
    fail("{}", failure);
}

std::string write_pattern(const std::filesystem::path& file, std::string_view options) {
  run_ffmpeg(fmt::format("-f lavfi -i testsrc2=s=322x194:r=25:d=1.2 {}", options), file);
  return file;
}

std::string write_rotated(const std::string& source, const std::filesystem::path& file, int degrees) {
  try {
    run_ffmpeg(fmt::format("-display_rotation {} -i {} -c copy", degrees, source), file);
  } catch (const Error&) {  // Before version 6.
    run_ffmpeg(fmt::format("-i {} -c copy -metadata:s:v rotate={}", source, degrees), file);
  }
  return file;
}

std::vector<Frame> frames_of(video::Source& source) {
  std::vector<Frame> frames;
  for (Frame frame; source.read(frame);) frames.push_back(frame);
  return frames;
}

std::vector<Frame> frames_of(const std::string& file) { return frames_of(*video::open_source(file)); }

}  // namespace mien::test
