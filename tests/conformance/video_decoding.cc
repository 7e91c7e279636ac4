#include <fmt/format.h>

#include "compute/particles.h"
#include "conformance/conformance.h"
#include "support/files.h"
#include "support/videos.h"
#include "video/ffmpeg_source.h"
#include "video/packet_reader.h"

namespace mien::test {
namespace {

void expect_frames_of_ffmpeg(compute::Queue& queue, const std::string& file, bool references_only = false) {
  SCOPED_TRACE(file);
  video::Probe probed = video::probe(file);
  // Each decoded frame is a sample, and at such a rate only references are decoded.
  constexpr int kSamplesInASecond = 1000;
  probed.rate = 100 * kSamplesInASecond;
  const std::unique_ptr<video::Source> source =
      references_only ? video::open_samples(file, probed, kSamplesInASecond, /*threads=*/1)
                      : video::open_source(file);
  const std::vector<Frame> truth = frames_of(*source);
  const std::shared_ptr<video::PacketReader> packets = source->open_packets();
  const std::unique_ptr<compute::VideoDecoder> decoder = queue.video().open_decoder(packets->video());
  compute::Scratch room;
  const auto holds = [&](std::size_t offset, const Frame& frame) {
    std::vector<std::uint8_t> bytes(frame.bytes.size());
    queue.download(room.address() + offset, std::as_writable_bytes(std::span(bytes)));
    return bytes == frame.bytes;
  };
  std::size_t count = 0;
  Packet packet;
  for (bool has_more = true; has_more;) {
    has_more = packets->read(packet);
    has_more ? decoder->send(packet) : decoder->flush();
    while (const std::optional<std::int64_t> stamp = decoder->receive(room)) {
      const Frame& frame = truth.at(count++);
      Frame spare;
      ASSERT_EQ(static_cast<double>(*stamp) * source->info().time_base.value(), frame.time);
      ASSERT_TRUE(holds(0, frame)) << "frame " << frame.index;
      ASSERT_TRUE(holds(compute::offset_of_8bit_planes(frame.format), to_8bit(frame, spare)));
    }
  }
  EXPECT_EQ(count, truth.size());
}

TEST_P(Conformance, VideoDecodesAsInFfmpeg) {
  if (!device_->batch_limits().decodes_video) GTEST_SKIP() << "video decoding is left to the CPU";
  MIEN_SKIP_IF_LACKING(why_no_video_decoder);
  const TemporaryFolder folder;
  for (const auto& [name, options] : {std::pair{"h264", "-c:v libx264 -g 12"},
                                      {"hevc", "-c:v libx265 -g 12"},
                                      {"hevc10", "-c:v libx265 -pix_fmt yuv420p10le"}}) {
    const std::string file = write_pattern(folder / fmt::format("{}.mp4", name), options);
    expect_frames_of_ffmpeg(*queue_, file);
    expect_frames_of_ffmpeg(*queue_, file, /*references_only=*/true);
    for (const int degrees : {90, 180, 270})
      expect_frames_of_ffmpeg(*queue_,
                              write_rotated(file, folder / fmt::format("{}-{}.mp4", name, degrees), degrees));
  }
}

}  // namespace
}  // namespace mien::test
