// ffmpeg copies the stream twice: as bare bytes to one pipe, and as a line for each packet, with its time,
// size and flags, to another.

#include "video/packet_reader.h"

#include <cinttypes>
#include <limits>

#include "base/error.h"
#include "video/y4m.h"

namespace mien::video {
namespace {

// A packet's flags, as ffmpeg prints them.
constexpr unsigned kKeyFlag = 1;
constexpr unsigned kCorruptFlag = 2;
constexpr unsigned kDiscardFlag = 4;

CodedVideo coded_video_of(const Probe& probed, const StreamInfo& info) {
  constexpr std::array kPixelFormats = {"yuv420p", "yuvj420p", "yuv420p10le"};
  constexpr std::array kContainersWithTimes = {"mov", "matroska", "mpegts", "flv"};
  if (probed.codec != "h264" && probed.codec != "hevc") fail("it is {}, not H.264 or HEVC", probed.codec);
  if (std::ranges::count(kPixelFormats, probed.pixel_format) == 0)
    fail("its pixels are {}, not 4:2:0 with 8 or 10 bits", probed.pixel_format);
  if (info.field_order != FieldOrder::kProgressive) fail("it is interlaced");
  if (std::ranges::count(kContainersWithTimes, probed.container) == 0)
    fail("its container, {}, may not give each frame's time", probed.container);
  if (!probed.quarter_turns) fail("it is shown mirrored or at an angle");
  return {probed.codec == "h264" ? VideoCodec::kH264 : VideoCodec::kHevc, info.format, *probed.quarter_turns};
}

std::vector<std::string> demuxing_command(const std::string& file, const std::string& codec) {
  std::vector<std::string> command = {"ffmpeg", "-nostdin", "-nostats", "-hide_banner", "-v", "error"};
  append(command, file_input(file));
  for (const auto& [format, pipe] : {std::pair{"framecrc", "pipe:3"}, {"rawvideo", "pipe:1"}}) {
    append(command, {"-map", "0:V:0", "-c:v", "copy", "-copyinkf", "-bsf:v", codec + "_mp4toannexb",
                     "-flush_packets", "1", "-f", format, pipe});
  }
  return command;
}

}  // namespace

PacketReader::PacketReader(std::string file, Probe probed, const StreamInfo& info)
    : file_(std::move(file)),
      probed_(std::move(probed)),
      time_base_(info.time_base),
      references_only_(info.sampling.references_only),
      video_(coded_video_of(probed_, info)) {
  Pipe bytes = Pipe::for_reading();
  Pipe lines = Pipe::for_reading();
  ffmpeg_.emplace(demuxing_command(file_, probed_.codec), "ffmpeg",
                  Process::Streams{nullptr, &bytes.writer, &lines.writer});
  bytes_.emplace(std::move(bytes.reader));
  lines_.emplace(std::move(lines.reader));
}

bool PacketReader::read(Packet& packet) {
  while (read_any(packet)) {
    if (!references_only_) return true;
    const PacketRole role = role_of(packet, video_.codec);
    packet.is_hidden = packet.is_hidden || !role.is_reference;
    if (role.is_reference || role.has_parameters) return true;
  }
  return false;
}

bool PacketReader::read_any(Packet& packet) {
  if (packets_ == 0 && !lines_->at_end()) read_header();
  if (lines_->at_end()) {
    check_ending();
    return false;
  }
  const std::string line = lines_->read_line().value_or("");
  std::int64_t duration = 0;
  int size = 0;
  unsigned flags = kKeyFlag;  // These are printed only if they are others.
  if (std::sscanf(line.c_str(), "0, %*d, %" SCNd64 ", %" SCNd64 ", %9d, %*x, F=%x", &packet.stamp, &duration,
                  &size, &flags) < 3 ||
      packet.stamp == std::numeric_limits<std::int64_t>::min())
    fail("a packet has no time");
  if (packets_ == 0 && (flags & kKeyFlag) == 0) fail("it does not begin with a key frame");
  constexpr int kLargestPacket = 1 << 28;
  if ((flags & kCorruptFlag) != 0 || size <= 0 || size > kLargestPacket) fail("a packet is damaged");
  packet.is_hidden = (flags & kDiscardFlag) != 0;
  packet.bytes.resize(size);
  if (bytes_->read(packet.bytes) < packet.bytes.size()) fail("a packet is cut off");

  const double time = static_cast<double>(packet.stamp) * time_base_.value();
  if (packets_++ == 0) first_time_ = std::max(time, 0.);
  end_time_ = std::max(end_time_, time + static_cast<double>(duration) * time_base_.value());
  return true;
}

void PacketReader::interrupt() const {
  bytes_->interrupt();
  lines_->interrupt();
}

void PacketReader::read_header() {
  std::optional<Ratio> stated;
  while (lines_->starts_with("#")) {
    const std::string line = lines_->read_line().value_or("");
    if (line.empty()) break;
    if (line.starts_with("#tb 0: ")) stated = parse_ratio(line.substr(7), '/');
  }
  check_messages();
  if (!stated || stated->value() != time_base_.value()) fail("its packets have another time base");
}

void PacketReader::check_messages() const {
  if (const std::string said = ffmpeg_->messages(); !said.empty())
    fail("its demuxer has a complaint ({})", plain_message(said));
}

void PacketReader::check_ending() {
  // After an interruption, ffmpeg still waits to write.
  if (lines_->was_interrupted() || !bytes_->at_end()) fail("its packets were not all read");
  if (const std::string failure = ffmpeg_->wait(); !failure.empty())
    fail("its demuxer has failed ({})", plain_message(failure));
  check_messages();
  if (probed_.states_length && !reaches_stated_end(probed_, packets_, end_time_ - first_time_))
    fail("it ends early");
}

}  // namespace mien::video
