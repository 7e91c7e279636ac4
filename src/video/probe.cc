#include "video/probe.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace mien::video {
namespace {

using nlohmann::json;

/// Matroska gives the stream's end, in a tag.
double seconds_of(const json& stream) {
  const auto number = [&](const char* key) { return std::strtod(stream.value(key, "0").c_str(), nullptr); };
  if (stream.contains("duration")) return number("duration");
  const std::string end = stream.value("tags", json::object()).value("DURATION", "");
  unsigned hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  if (std::sscanf(end.c_str(), "%4u:%2u:%2u", &hours, &minutes, &seconds) != 3) return 0;
  return 3600. * hours + 60. * minutes + seconds - number("start_time");
}

Probe read_report(const json& report) {
  Probe found;
  const json* video = nullptr;
  for (const json& stream : report.at("streams")) {
    const std::string kind = stream.value("codec_type", "");
    const bool is_cover = stream.value("disposition", json::object()).value("attached_pic", 0) != 0;
    if (kind == "video" && !is_cover && video == nullptr) video = &stream;
    if (kind == "audio") found.has_sound = true;
  }
  if (video == nullptr) fail("it holds no video");
  found.seconds = seconds_of(*video);
  const std::string pixels = video->value("pix_fmt", "");
  found.is_rgb = std::ranges::any_of(std::array{"rgb", "bgr", "gbr", "pal"}, [&](const char* part) {
    return pixels.find(part) != std::string::npos;
  });
  if (found.is_rgb) return found;
  found.matrix = video->value("color_space", "");
  for (const auto& [key, option] : {std::pair{"color_space", "-colorspace"},
                                    {"color_primaries", "-color_primaries"},
                                    {"color_transfer", "-color_trc"}}) {
    std::string value = video->value(key, "unknown");
    // The option has other names for these two curves.
    if (std::string_view(key) == "color_transfer" && value.starts_with("bt470"))
      value = value == "bt470m" ? "gamma22" : "gamma28";
    if (value != "unknown" && value != "reserved") append(found.colour_tags, {option, value});
  }
  return found;
}

}  // namespace

std::vector<std::string> file_input(const std::string& file) {
  return {"-protocol_whitelist", "file", "-i", "file:" + file};
}

std::string plain_message(std::string message) {
  message = message.substr(0, message.find('\n'));
  while (message.starts_with('[') && message.find("] ") != std::string::npos)
    message.erase(0, message.find("] ") + 2);
  if (message.starts_with("file:") && message.rfind(": ") != std::string::npos)
    message.erase(0, message.rfind(": ") + 2);
  return message;
}

Probe probe(const std::string& file) {
  std::vector<std::string> command = {"ffprobe", "-v", "error", "-show_streams", "-of", "json"};
  append(command, file_input(file));
  Pipe output = Pipe::for_reading();
  Process ffprobe(command, "ffmpeg", {.output = &output.writer});
  output.writer = {};
  const std::vector<std::uint8_t> text = output.reader.drain(std::size_t{1} << 24U);
  output.reader = {};
  if (const std::string failure = ffprobe.wait(); !failure.empty())
    fail("it is no video, or is cut off or damaged ({})", plain_message(failure));
  try {
    return read_report(json::parse(text));
  } catch (const json::exception&) {
    fail("ffprobe's report on it cannot be read");
  }
}

}  // namespace mien::video
