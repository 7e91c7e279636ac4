#include "video/encoding.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "video/probe.h"

namespace mien::video {
namespace {

using Command = std::vector<std::string>;

/// Few cards encode H.264 with more than 8 bits.
Command nvenc_encoder(const std::string& extension, const FrameFormat& format) {
  const bool is_deep = format.depth > 8;
  Command encoder = {
      "-c:v", is_deep ? "hevc_nvenc" : "h264_nvenc", "-preset", "p4", "-rc", "vbr", "-cq", "19", "-b:v", "0"};
  // Apple's players take HEVC only under this tag.
  if (is_deep && (extension == ".mp4" || extension == ".mov")) append(encoder, {"-tag:v", "hvc1"});
  return encoder;
}

/// High in quality and quick, in a pixel format that players take.
Command encoder_for(const std::string& extension, const StreamInfo& info, bool nvenc) {
  const FrameFormat& format = info.format;
  const bool is_even = format.size.width % 2 == 0 && format.size.height % 2 == 0;
  const bool is_dv = format.shift_x == 2;
  Command encoder;
  if (extension == ".webm") {
    encoder = {"-c:v", "libvpx-vp9", "-crf", "24", "-b:v", "0", "-cpu-used", "5", "-row-mt", "1"};
    if (is_dv) append(encoder, {"-pix_fmt", "yuv420p"});
  } else if (takes_h264(extension)) {
    encoder = nvenc ? nvenc_encoder(extension, format)
                    : Command{"-c:v", "libx264", "-crf", "18", "-preset", "veryfast"};
    if (!is_even) append(encoder, {"-pix_fmt", format.depth > 8 ? "yuv444p10le" : "yuv444p"});
    if (is_even && (info.from_rgb || is_dv)) append(encoder, {"-pix_fmt", "yuv420p"});
  } else {
    return {"-q:v", "2"};  // These older formats want a steady rate, and so get no time base.
  }
  append(encoder,
         {"-enc_time_base:v", fmt::format("{}/{}", info.time_base.numerator, info.time_base.denominator)});
  return encoder;
}

/// The frames come untagged, and ffmpeg 7.1 and later would convert them to match any tags on the encoder.
/// So the tags go on the frames.
Command picture_options(const std::string& extension, const StreamInfo& info, bool nvenc) {
  Command options;
  Command filters = {fmt::format("setsar={}/{}:max=65535", info.aspect.numerator, info.aspect.denominator)};
  const Command tags = info.from_rgb ? Command{"colorspace=smpte170m"} : info.colour_tags;
  if (!tags.empty()) filters.push_back(fmt::format("setparams={}", fmt::join(tags, ":")));
  if (info.field_order != FieldOrder::kProgressive) {
    filters.emplace_back(info.field_order == FieldOrder::kTopFirst ? "setfield=tff" : "setfield=bff");
    // NVENC has encoded no fields since Turing.
    if (takes_h264(extension) && !nvenc && info.format.size.height % 4 == 0) {
      options = {"-flags:v", "+ildct+ilme"};
      filters.emplace_back("scale=interl=1");  // A change of pixel format must keep the fields apart.
    } else {
      filters.emplace_back("yadif");
    }
  }
  append(options, {"-vf", fmt::format("{}", fmt::join(filters, ","))});
  return options;
}

Command sound_options(const StreamInfo& info, std::span<const SoundHandling> sound) {
  Command options;
  int written = 0;
  for (std::size_t track = 0; track < sound.size(); ++track) {
    if (sound[track] == SoundHandling::kDrop) continue;
    const auto set = [&](const char* option, const std::string& value) {
      append(options, {fmt::format("{}:a:{}", option, written), value});
    };
    append(options, {"-map", fmt::format("1:a:{}", track)});
    if (sound[track] == SoundHandling::kCopy) set("-c", "copy");
    if (sound[track] == SoundHandling::kUsualLayout)
      set("-filter", fmt::format("aformat=channel_layouts={}c", info.sound_tracks[track].channels));
    if (sound[track] == SoundHandling::kStereo) set("-filter", "aformat=channel_layouts=stereo");
    ++written;
  }
  return options;
}

}  // namespace

bool takes_h264(const std::string& extension) {
  constexpr std::array kForH264 = {".mp4", ".m4v", ".mov", ".mkv", ".ts", ".mts", ".m2ts", ".flv", ".3gp"};
  return std::ranges::count(kForH264, extension) > 0;
}

bool may_copy(const SoundTrack& track, const std::string& extension) {
  constexpr std::array kForTransportStreams = {"aac", "aac_latm", "ac3",  "eac3",  "dts",
                                               "mp2", "mp3",      "opus", "truehd"};
  if (container_of(extension) == "mpegts") return std::ranges::count(kForTransportStreams, track.codec) > 0;
  return extension != ".mp4" || !track.codec.starts_with("pcm_");
}

std::optional<std::string> container_of(const std::string& extension) {
  static const std::map<std::string, std::string> containers = {
      {".mp4", "mp4"},   {".m4v", "ipod"},   {".mov", "mov"},     {".mkv", "matroska"}, {".webm", "webm"},
      {".ts", "mpegts"}, {".mts", "mpegts"}, {".m2ts", "mpegts"}, {".flv", "flv"},      {".3gp", "3gp"},
      {".avi", "avi"},   {".gif", "gif"},    {".mpg", "mpeg"},    {".mpeg", "mpeg"},    {".wmv", "asf"}};
  const auto found = containers.find(extension);
  return found == containers.end() ? std::nullopt : std::optional(found->second);
}

Command encoding_command(const StreamInfo& info, const std::string& extension, const EncoderOptions& encoder,
                         std::span<const SoundHandling> sound, double start) {
  const Command sound_tracks = sound_options(info, sound);
  Command command = {"ffmpeg", "-nostdin", "-v", "error", "-y", "-itsoffset", fmt::format("{:.6f}", start)};
  append(command, {"-probesize", "32", "-f", "matroska", "-i", "pipe:0"});
  if (!sound_tracks.empty()) append(command, file_input(info.sound_file));
  // Only the frames and the sound pass: thumbnails, tags, subtitles and data streams may show or name people.
  append(command, {"-map", "0:v", "-map_metadata", "-1", "-map_chapters", "-1", "-fps_mode", "passthrough"});
  append(command, sound_tracks);
  append(command, encoder_for(extension, info, encoder.nvenc));
  append(command, picture_options(extension, info, encoder.nvenc));
  if (const std::optional<std::string> container = container_of(extension))
    append(command, {"-f", *container});
  if (extension == ".m2ts") append(command, {"-mpegts_m2ts_mode", "1"});
  return command;
}

Command hold_options(double hold) {
  // Without B-frames, the last packet is the last frame. Seconds will not do, as ffmpeg 5.1 gets TB wrong.
  return {"-bf", "0", "-bsf:v",
          fmt::format(
              R"(setts=pts=PTS:dts=DTS:duration=if(eq(NEXT_DTS\,NOPTS)\,{:.6f}*(DTS-STARTDTS)\,DURATION))",
              hold)};
}

}  // namespace mien::video
