#include "engine/pipeline/frame_reader.h"

#include "base/error.h"

namespace mien::engine {

std::unique_ptr<compute::Queue> decoding_queue(const compute::Device& device) {
  return device.batch_limits().decodes_video ? device.make_queue() : nullptr;
}

FrameReader::FrameReader(video::Source& source, std::unique_ptr<compute::Queue> queue, bool needs_bytes)
    : source_(source), queue_(std::move(queue)), needs_bytes_(needs_bytes) {
  if (!queue_) return;
  try_on_device([&] {
    std::shared_ptr<video::PacketReader> packets = source_.open_packets();
    if (packets) decoder_ = queue_->video().open_decoder(packets->video());
    if (decoder_) packets_ = std::move(packets);
  });
}

bool FrameReader::read(track::PreparedFrame& prepared) {
  prepared.is_loaded = prepared.is_searched = false;
  if (decoder_ && next_ > 0) {
    bool has_frame = false;
    try_on_device([&] { has_frame = decode(prepared); });
    if (decoder_) return has_frame;
  }
  do {
    if (interrupted_ || !source_.read(prepared.frame)) return false;
  } while (prepared.frame.index < next_);
  if (decoder_) {
    source_.set_aside();
    try_on_device([&] { compare_first_frame(prepared.frame, prepared.loaded.room); });
  }
  ++next_;
  return true;
}

void FrameReader::interrupt() {
  interrupted_ = true;
  source_.interrupt();
  if (packets_) packets_->interrupt();
}

void FrameReader::try_on_device(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    decoder_.reset();
    notice_ = fmt::format("ffmpeg decodes it{}, not the GPU, since {}",
                          next_ > 0 ? fmt::format(" from frame {} on", next_) : "", error.what());
  }
}

/// This catches whatever a version of ffmpeg does to frames or their times that the probe does not tell.
void FrameReader::compare_first_frame(const Frame& expected, compute::Scratch& room) {
  const std::optional<double> time = decode_into(room);
  if (time != expected.time) fail("the two would begin at different times");
  std::vector<std::uint8_t> bytes(expected.bytes.size());
  queue_->download(room.address(), std::as_writable_bytes(std::span(bytes)));
  if (bytes != expected.bytes) fail("the two differ on its first frame");
  check_source();
}

/// ffmpeg decodes some frames ahead while it waits, and may have met damage that the device did not report.
void FrameReader::check_source() const {
  if (const std::string said = source_.warning(); !said.empty()) fail("ffmpeg has a complaint ({})", said);
}

bool FrameReader::decode(track::PreparedFrame& prepared) {
  track::LoadedFrame& loaded = prepared.loaded;
  const std::optional<double> time = decode_into(loaded.room);
  if (!time) {
    check_source();
    return false;
  }
  Frame& frame = prepared.frame;
  frame.format = source_.info().format;
  frame.bytes.resize(needs_bytes_ ? frame.format.bytes() : 0);
  if (needs_bytes_) queue_->download(loaded.room.address(), std::as_writable_bytes(std::span(frame.bytes)));
  loaded.planes = {loaded.room.address() + compute::offset_of_8bit_planes(frame.format), frame.format};
  loaded.planes.format.depth = 8;
  loaded.grid = queue_->video().sample_luma(loaded.planes);
  frame.index = next_++;
  frame.time = *time;
  return prepared.is_loaded = true;
}

std::optional<double> FrameReader::decode_into(compute::Scratch& room) {
  for (;;) {
    const std::optional<std::int64_t> stamp = decoder_->receive(room);
    if (!stamp && !is_flushed_) {
      send_packet();
      continue;
    }
    if (!stamp && awaited_.empty()) return std::nullopt;
    if (awaited_.empty() || stamp != awaited_.begin()->first) fail("a picture is missing or out of order");
    last_stamp_ = stamp;
    const bool is_hidden = awaited_.extract(awaited_.begin()).mapped();
    if (is_hidden) continue;
    const double time = static_cast<double>(*stamp) * source_.info().time_base.value();
    if (source_.info().sampling.takes(time, std::exchange(last_shown_, time))) return time;
  }
}

void FrameReader::send_packet() {
  is_flushed_ = !packets_->read(packet_);
  if (is_flushed_) return decoder_->flush();
  if (packet_.stamp <= last_stamp_ || !awaited_.emplace(packet_.stamp, packet_.is_hidden).second)
    fail("its times do not rise");
  decoder_->send(packet_);
}

}  // namespace mien::engine
