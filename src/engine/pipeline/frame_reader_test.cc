#include "engine/pipeline/frame_reader.h"

#include <set>

#include "backends/reference/reference.h"
#include "base/error.h"
#include "support/files.h"
#include "support/videos.h"
#include "video/ffmpeg_source.h"

namespace mien::engine {
namespace {

/// How a FakeDecoder goes wrong, at the packet of each number.
struct DecoderFaults {
  int throws_at = -1;
  int loses = -1;
  int alters = -1;
};

/// Holds pictures back as a real decoder does, and then looks them up among the frames that ffmpeg gave.
class FakeDecoder final : public compute::VideoDecoder {
 public:
  FakeDecoder(compute::Queue& queue, const std::map<std::int64_t, Frame>& frames, DecoderFaults faults)
      : queue_(queue), frames_(frames), faults_(faults) {}

  void send(const Packet& packet) override {
    EXPECT_THAT(std::vector(packet.bytes.begin(), packet.bytes.begin() + 2),
                testing::Each(0));  // A start code.
    if (sent_ == faults_.throws_at) fail("a picture is damaged");
    if (sent_ == faults_.alters) altered_ = packet.stamp;
    if (sent_++ != faults_.loses) held_.insert(packet.stamp);
  }
  void flush() override { delay_ = 0; }

  std::optional<std::int64_t> receive(compute::Scratch& room) override {
    if (held_.size() <= delay_) return std::nullopt;
    const std::int64_t stamp = held_.extract(held_.begin()).value();
    if (!frames_.contains(stamp)) return stamp;
    const Frame& frame = frames_.at(stamp);
    Frame spare;
    const compute::Address planes = room.reserve(queue_, 2 * frame.bytes.size());
    queue_.upload(std::as_bytes(std::span(frame.bytes)), planes);
    queue_.upload(std::as_bytes(std::span(to_8bit(frame, spare).bytes)),
                  planes + compute::offset_of_8bit_planes(frame.format));
    if (stamp == altered_) ++*planes.as<std::uint8_t>();
    return stamp;
  }

 private:
  compute::Queue& queue_;
  const std::map<std::int64_t, Frame>& frames_;
  DecoderFaults faults_;
  std::set<std::int64_t> held_;
  std::optional<std::int64_t> altered_;
  std::size_t delay_ = 6;
  int sent_ = 0;
};

class FakeDecodingQueue final : public reference::Queue, reference::Video {
 public:
  FakeDecodingQueue(const std::vector<Frame>& frames, double time_base, DecoderFaults faults)
      : faults_(faults) {
    for (const Frame& frame : frames) frames_[std::llround(frame.time / time_base)] = frame;
  }

  compute::VideoOperations& video() override { return *this; }
  std::unique_ptr<compute::VideoDecoder> open_decoder(const CodedVideo& /*video*/) override {
    return std::make_unique<FakeDecoder>(*this, frames_, faults_);
  }

 private:
  std::map<std::int64_t, Frame> frames_;
  DecoderFaults faults_;
};

struct ReadOutcome {
  std::size_t on_device = 0;
  std::string notice;
};

/// Also checks that the frames are those of `truth`, or the first of them if reading throws.
ReadOutcome read_with_fake_decoder(const std::unique_ptr<video::Source>& source,
                                   const std::vector<Frame>& truth, DecoderFaults faults = {}) {
  FrameReader reader(*source,
                     std::make_unique<FakeDecodingQueue>(truth, source->info().time_base.value(), faults),
                     /*needs_bytes=*/true);
  ReadOutcome outcome;
  std::size_t count = 0;
  for (track::PreparedFrame prepared; reader.read(prepared); ++count) {
    const Frame& expected = truth.at(count);
    EXPECT_EQ(std::pair(prepared.frame.index, prepared.frame.time), std::pair(expected.index, expected.time));
    if (!prepared.is_loaded) continue;
    ++outcome.on_device;
    Frame spare;
    const Frame& narrow = to_8bit(expected, spare);
    EXPECT_TRUE(prepared.frame.bytes == expected.bytes);
    EXPECT_TRUE(prepared.loaded.planes.format == narrow.format);
    EXPECT_TRUE(std::equal(narrow.bytes.begin(), narrow.bytes.end(), prepared.loaded.planes.plane(0)));
  }
  EXPECT_EQ(count, truth.size());
  outcome.notice = reader.take_notice();
  return outcome;
}

ReadOutcome read_with_fake_decoder(const std::string& file, const std::vector<Frame>& truth,
                                   DecoderFaults faults = {}) {
  SCOPED_TRACE(file);
  return read_with_fake_decoder(video::open_source(file), truth, faults);
}

TEST(FrameReader, GivesTheTimesOfFfmpegFromEachContainer) {
  const test::TemporaryFolder folder;
  const std::string plain = test::write_pattern(folder / "plain.mp4", "-c:v libx264 -g 12");
  std::vector files = {
      plain, test::write_rotated(plain, folder / "turned.mp4", 90),
      test::write_pattern(folder / "deep.mkv", "-c:v libx265 -pix_fmt yuv420p10le"),
      test::write_pattern(
          folder / "uneven.mov",
          "-vf settb=1/90000,setpts=(N+N*N/17)/25/TB -fps_mode passthrough -enc_time_base 1/90000")};
  for (const auto& [name, options] : {std::pair{"edited.mp4", "-ss 0.2"}, {"a.ts", ""}, {"a.flv", ""}}) {
    test::run_ffmpeg(fmt::format("{} -i {} -c copy", options, plain), folder / name);
    files.push_back(folder / name);
  }
  ASSERT_EQ(test::frames_of(folder / "edited.mp4").size(), 25U);
  for (const std::string& file : files) {
    const std::vector<Frame> truth = test::frames_of(file);
    const ReadOutcome outcome = read_with_fake_decoder(file, truth);
    EXPECT_EQ(outcome.notice, "") << file;
    EXPECT_EQ(outcome.on_device, truth.size() - 1) << file;
  }
}

TEST(FrameReader, LeavesOtherKindsOfVideoToFfmpegAndSaysWhy) {
  const test::TemporaryFolder folder;
  for (const auto& [name, options, cause] :
       {std::tuple{"a.mp4", "-c:v mpeg4", "mpeg4, not H.264"},
        {"b.mp4", "-pix_fmt yuv422p", "yuv422p"},
        {"c.mp4", "-vf scale=320:192,setfield=tff -flags +ildct", "interlaced"},
        {"d.avi", "-c:v libx264", "container"}}) {
    const std::string file = test::write_pattern(folder / name, options);
    const ReadOutcome outcome = read_with_fake_decoder(file, test::frames_of(file));
    EXPECT_EQ(outcome.on_device, 0U);
    EXPECT_THAT(outcome.notice, testing::HasSubstr(cause));
  }
}

TEST(FrameReader, HandsOverToFfmpegAtTheFrameThatIsInDoubt) {
  const test::TemporaryFolder folder;
  const std::string file = test::write_pattern(folder / "a.mp4", "-c:v libx264 -bf 0");
  const std::vector<Frame> truth = test::frames_of(file);
  for (const auto& [faults, on_device, notice] :
       {std::tuple{DecoderFaults{.throws_at = 20}, 13U,
                   "from frame 14 on, not the GPU, since a picture is damaged"},
        {DecoderFaults{.loses = 10}, 9U, "from frame 10 on, not the GPU, since a picture is missing"},
        {DecoderFaults{.loses = 29}, 28U, "from frame 29 on"},
        {DecoderFaults{.alters = 0}, 0U, "differ on its first frame"}}) {
    const ReadOutcome outcome = read_with_fake_decoder(file, truth, faults);
    EXPECT_EQ(outcome.on_device, on_device);
    EXPECT_THAT(outcome.notice, testing::HasSubstr(notice));
  }
}

TEST(FrameReader, TakesTheSamplesThatFfmpegDoesFromFewerPackets) {
  const test::TemporaryFolder folder;
  const std::string plain = test::write_pattern(folder / "a.mp4", "-vf loop=2:30 -g 12 -bf 3 -b_strategy 0");
  test::run_ffmpeg(fmt::format("-ss 0.2 -i {} -c copy", plain), folder / "edited.mp4");
  for (const std::string& file : {plain, (folder / "edited.mp4").string(),
                                  test::write_pattern(folder / "a.ts", "-vf loop=2:30 -c:v libx265")}) {
    SCOPED_TRACE(file);
    const auto samples = [&] { return video::open_samples(file, video::probe(file), 3, /*threads=*/1); };
    const std::vector<Frame> truth = test::frames_of(*samples());
    ASSERT_GE(truth.size(), 10U);
    // Three quarters of the 90 packets would be too many.
    const ReadOutcome outcome = read_with_fake_decoder(samples(), truth, {.throws_at = 68});
    EXPECT_EQ(std::pair(outcome.on_device, outcome.notice), std::pair(truth.size() - 1, std::string()));
    EXPECT_THAT(read_with_fake_decoder(samples(), truth, {.throws_at = 20}).notice,
                testing::HasSubstr("damaged"));
  }
}

TEST(FrameReader, RefusesAFileThatIsCutOff) {
  const test::TemporaryFolder folder;
  for (const auto& [name, options] : {std::pair{"a.mp4", "-g 1 -movflags faststart"}, {"a.mkv", "-g 1"}}) {
    const std::string file = test::write_pattern(folder / name, options);
    const std::vector<Frame> truth = test::frames_of(file);
    std::filesystem::resize_file(file, std::filesystem::file_size(file) * 2 / 3);
    EXPECT_THAT([&] { read_with_fake_decoder(file, truth); }, test::FailsWith("cut off"));
  }
}

}  // namespace
}  // namespace mien::engine
