#include "video/probe.h"

#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "video/interruptible_reader.h"
#include "video/y4m.h"

namespace mien::video {
namespace {

using nlohmann::json;

bool mentions_any(const std::string& text, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) { return text.find(part) != std::string::npos; });
}

/// ffprobe quotes most numbers.
double quoted_number(const json& object, const char* key) {
  return std::strtod(object.value(key, "0").c_str(), nullptr);
}

/// Matroska gives the stream's end, in a tag.
double seconds_of(const json& stream) {
  if (stream.contains("duration")) return quoted_number(stream, "duration");
  const std::string end = stream.value("tags", json::object()).value("DURATION", "");
  unsigned hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  if (std::sscanf(end.c_str(), "%4u:%2u:%2u", &hours, &minutes, &seconds) != 3) return 0;
  return 3600. * hours + 60. * minutes + seconds - quoted_number(stream, "start_time");
}

Size shown_size_of(const json& stream) {
  Size size = {stream.value("width", 0), stream.value("height", 0)};
  bool is_sideways = false;
  for (const json& data : stream.value("side_data_list", json::array())) {
    size.width -= data.value("crop_left", 0) + data.value("crop_right", 0);
    size.height -= data.value("crop_top", 0) + data.value("crop_bottom", 0);
    is_sideways |= std::abs(std::abs(std::fmod(data.value("rotation", 0.), 180)) - 90) < 1;
  }
  return is_sideways ? Size{size.height, size.width} : size;
}

std::optional<int> quarter_turns_of(const json& stream) {
  constexpr int kOne = 1 << 16;
  constexpr std::array<std::array<int, 4>, 4> kTurns = {
      {{kOne, 0, 0, kOne}, {0, kOne, -kOne, 0}, {-kOne, 0, 0, -kOne}, {0, -kOne, kOne, 0}}};
  for (const json& data : stream.value("side_data_list", json::array())) {
    if (!data.contains("displaymatrix")) continue;
    std::array<int, 4> matrix{};  // The top left of 3x3 numbers, whose rows are numbered.
    std::sscanf(data.value("displaymatrix", "").c_str(), "%*d: %9d %9d %*d %*d: %9d %9d", matrix.data(),
                &matrix[1], &matrix[2], &matrix[3]);
    const auto* turn = std::ranges::find(kTurns, matrix);
    return turn == kTurns.end() ? std::nullopt : std::optional(static_cast<int>(turn - kTurns.begin()));
  }
  return 0;
}

bool has_camera_tags(const json& owner) {
  const json tags = owner.value("tags", json::object());
  for (const auto& tag : tags.items()) {
    if (mentions_any(lower_case(tag.key()),
                     {"creation", "date", "location", "make", "model", "com.android", "firmware"}))
      return true;
  }
  return false;
}

void read_colour(const json& video, Probe& found) {
  const std::string pixels = video.value("pix_fmt", "");
  found.is_rgb = mentions_any(pixels, {"rgb", "bgr", "gbr", "pal"});
  found.has_alpha =
      mentions_any(pixels, {"rgba", "bgra", "argb", "abgr", "gbrap", "yuva", "ya8", "ya16", "pal8"});
  // ffmpeg's own decoders ignore the alpha of WebM.
  const json tags = video.value("tags", json::object());
  const std::string codec = video.value("codec_name", "");
  if (tags.value("alpha_mode", tags.value("ALPHA_MODE", "")) == "1" && (codec == "vp8" || codec == "vp9")) {
    found.has_alpha = true;
    found.decoder = codec == "vp8" ? "libvpx" : "libvpx-vp9";
  }
  if (found.is_rgb) return;
  found.matrix = video.value("color_space", "");
  for (const auto& [key, option] : {std::pair{"color_space", "colorspace"},
                                    {"color_primaries", "color_primaries"},
                                    {"color_transfer", "color_trc"}}) {
    const std::string value = video.value(key, "unknown");
    if (value != "unknown" && value != "reserved")
      found.colour_tags.push_back(fmt::format("{}={}", option, value));
  }
}

Probe read_report(const json& report) {
  Probe found;
  const json* video = nullptr;
  for (const json& stream : report.at("streams")) {
    const std::string kind = stream.value("codec_type", "");
    const bool is_cover = stream.value("disposition", json::object()).value("attached_pic", 0) != 0;
    if (kind == "video" && !is_cover && video == nullptr) video = &stream;
    if (kind != "audio") continue;
    found.sound_tracks.push_back({stream.value("codec_name", stream.value("codec_tag_string", "unknown")),
                                  stream.value("channels", 0)});
  }
  if (video == nullptr) fail("it holds no video");
  const json& container = report.at("format");
  found.start = quoted_number(*video, "start_time");
  found.seconds = seconds_of(*video);
  found.frames = std::llround(std::min(quoted_number(*video, "nb_frames"), 1e12));
  found.time_base = parse_ratio(video->value("time_base", ""), '/').value_or(found.time_base);
  found.size = shown_size_of(*video);
  found.rate = parse_ratio(video->value("avg_frame_rate", ""), '/').value_or(Ratio()).value();
  const json tags = container.value("tags", json::object());
  found.recorded = tags.value("com.apple.quicktime.creationdate", tags.value("creation_time", ""));
  const std::string format = container.value("format_name", "");
  found.quarter_turns = quarter_turns_of(*video);
  found.container = format.substr(0, format.find(','));
  found.codec = video->value("codec_name", "unknown");
  found.pixel_format = video->value("pix_fmt", "unknown");
  // ffmpeg shortens the duration of an AVI file to fit its size, which would hide that it is cut off.
  if (format == "avi")
    found.seconds = std::max(found.seconds, static_cast<double>(found.frames) * found.time_base.value());
  found.states_length = !format.starts_with("mpeg");
  // Camcorders keep their date inside the stream.
  found.has_camera_tags = has_camera_tags(container) || found.codec == "dvvideo";
  read_colour(*video, found);
  return found;
}

/// Runs ffprobe on a file, and lets `read` take its output.
template <typename Read>
void run_ffprobe(const std::string& file, const std::vector<std::string>& options, const Read& read) {
  std::vector<std::string> command = {"ffprobe", "-v", "error"};
  append(command, options);
  append(command, file_input(file));
  Pipe output = Pipe::for_reading();
  Process ffprobe(command, "ffmpeg", {.output = &output.writer});
  output.writer = {};
  read(UniqueFd(std::move(output.reader)));
  if (const std::string failure = ffprobe.wait(); !failure.empty())
    fail("it is no video, or is cut off or damaged ({})", plain_message(failure));
}

}  // namespace

std::vector<std::string> file_input(const std::string& file) {
  return {"-protocol_whitelist", "file", "-i", "file:" + file};
}

void choose_matrix(FrameFormat& format, const std::string& name) {
  const bool is_high_definition = name == "bt709" || (name.empty() && format.size.height > 576);
  if (is_high_definition) std::tie(format.red_share, format.blue_share) = std::pair(0.2126F, 0.0722F);
  if (name.starts_with("bt2020")) std::tie(format.red_share, format.blue_share) = std::pair(0.2627F, 0.0593F);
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
  std::vector<std::uint8_t> text;
  run_ffprobe(file, {"-show_streams", "-show_format", "-of", "json"},
              [&](const UniqueFd& output) { text = output.drain(std::size_t{1} << 24U); });
  try {
    return read_report(json::parse(text));
  } catch (const json::exception&) {
    fail("ffprobe's report on it cannot be read");
  }
}

bool changes_size(const std::string& file) {
  std::set<std::pair<int, int>> sizes;
  run_ffprobe(
      file,
      {"-select_streams", "V:0", "-skip_frame", "nokey", "-show_entries", "frame=width,height", "-of", "csv"},
      [&](UniqueFd output) {
        InterruptibleReader lines(std::move(output));
        std::pair<int, int> size;
        while (const std::optional<std::string> line = lines.read_line()) {
          if (std::sscanf(line->c_str(), "frame,%5d,%5d", &size.first, &size.second) == 2) sizes.insert(size);
        }
      });
  return sizes.size() > 1;
}

bool has_every_packet(const std::string& file, const Probe& probed) {
  std::int64_t packets = 0;
  double end = probed.start;
  run_ffprobe(file,
              {"-select_streams", "V:0", "-show_entries", "packet=pts_time,duration_time", "-of", "csv"},
              [&](UniqueFd output) {
                InterruptibleReader lines(std::move(output));
                while (const std::optional<std::string> line = lines.read_line()) {
                  double time = 0;
                  double duration = 0;
                  packets += line->starts_with("packet,") ? 1 : 0;
                  if (std::sscanf(line->c_str(), "packet,%lf,%lf", &time, &duration) > 0)
                    end = std::max(end, time + duration);
                }
              });
  return reaches_stated_end(probed, packets, end - probed.start);
}

}  // namespace mien::video
