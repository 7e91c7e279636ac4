#pragma once

#include <atomic>
#include <map>

#include "track/prepared_frame.h"
#include "video/packet_reader.h"

namespace mien::engine {

/// Null if the device decodes no video.
std::unique_ptr<compute::Queue> decoding_queue(const compute::Device& device);

/// A source's frames, decoded on the device for as long as that surely gives what the source would. At the
/// first doubt the source takes over from the same frame, so it also judges whether a video is damaged.
class FrameReader {
 public:
  /// `queue` is from `decoding_queue`. With `needs_bytes`, every frame also comes to the host.
  FrameReader(video::Source& source, std::unique_ptr<compute::Queue> queue, bool needs_bytes);

  /// As Source::read. A frame from the device is loaded already.
  bool read(track::PreparedFrame& prepared);
  /// Once after the source has taken over, a notice of why; otherwise empty.
  std::string take_notice() { return std::exchange(notice_, {}); }
  /// From any thread, as Source::interrupt.
  void interrupt();

 private:
  /// Runs work of the decoder's, and hands over to the source if it throws.
  void try_on_device(const std::function<void()>& work);
  void compare_first_frame(const Frame& expected, compute::Scratch& room);
  void check_source() const;
  bool decode(track::PreparedFrame& prepared);
  /// Decodes the next frame that the source gives into `room`, and returns its time. Empty after the last.
  std::optional<double> decode_into(compute::Scratch& room);
  void send_packet();

  video::Source& source_;
  std::unique_ptr<compute::Queue> queue_;
  bool needs_bytes_;
  std::shared_ptr<video::PacketReader> packets_;
  std::unique_ptr<compute::VideoDecoder> decoder_;  // Null once the source has taken over.
  Packet packet_;
  std::map<std::int64_t, bool> awaited_;  // The stamps of the pictures in the decoder, and which are hidden.
  std::optional<std::int64_t> last_stamp_;
  std::optional<double> last_shown_;  // Its time.
  bool is_flushed_ = false;
  std::int64_t next_ = 0;
  std::string notice_;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace mien::engine
