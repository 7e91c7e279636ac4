// Times a GPU's video engines alone, from packets in memory to planes on the device.
//
//   mien_bench_video_decoding DEVICE VIDEO...
//     Decodes the videos at once, each on a thread, and prints the frames a second of all together.

#include <future>
#include <iostream>

#include "base/error.h"
#include "clock.h"
#include "compute/particles.h"
#include "engine/runtime/devices.h"
#include "video/packet_reader.h"

namespace mien::bench {
namespace {

class DecodedStream {
 public:
  /// Also decodes the first picture, so that the decoder's start is not timed.
  DecodedStream(const compute::Device& device, const std::string& file) : queue_(device.make_queue()) {
    const std::shared_ptr<video::PacketReader> reader = video::open_source(file)->open_packets();
    if (reader) decoder_ = queue_->video().open_decoder(reader->video());
    if (!decoder_) fail("{} is not decoded on this device", file);
    for (Packet packet; reader->read(packet);) packets_.push_back(packet);
    decoder_->send(packets_.at(0));
  }

  /// Returns the number of frames.
  int decode() {
    for (const Packet& packet : std::span(packets_).subspan(1)) {
      decoder_->send(packet);
      receive_all();
    }
    decoder_->flush();
    receive_all();
    return frames_;
  }

 private:
  void receive_all() {
    while (decoder_->receive(room_)) ++frames_;
  }

  std::unique_ptr<compute::Queue> queue_;
  std::unique_ptr<compute::VideoDecoder> decoder_;
  std::vector<Packet> packets_;
  compute::Scratch room_;
  int frames_ = 0;
};

double time_decoding(const compute::Device& device, std::span<char* const> files) {
  std::vector<std::unique_ptr<DecodedStream>> streams;
  for (const char* file : files) streams.push_back(std::make_unique<DecodedStream>(device, file));
  const double start = monotonic_seconds();
  std::vector<std::future<int>> counts;
  for (const auto& stream : streams)
    counts.push_back(std::async(std::launch::async, &DecodedStream::decode, stream.get()));
  double frames = 0;
  for (std::future<int>& count : counts) frames += count.get();
  return frames / (monotonic_seconds() - start);
}

}  // namespace
}  // namespace mien::bench

int main(int argc, char** argv) try {
  using namespace mien;
  if (argc < 3) fail("usage: DEVICE VIDEO...");
  std::cout << bench::time_decoding(*engine::open_device(argv[1]), {argv + 2, argv + argc}) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_video_decoding: " << error.what() << '\n';
  return 2;
}
