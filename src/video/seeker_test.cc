#include "video/seeker.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "support/files.h"
#include "support/random.h"
#include "support/videos.h"
#include "video/frame_cache.h"

namespace mien::video {
namespace {

std::vector<double> times_of(std::span<const Frame> frames) {
  std::vector<double> times;
  for (const Frame& frame : frames) times.push_back(frame.time);
  return times;
}

TEST(Seeker, GivesTheFramesThatReadingThroughDoes) {
  const test::TemporaryFolder folder;
  const std::string plain = test::write_pattern(
      folder / "plain.mp4", "-f lavfi -i sine=d=1.2 -c:v libx264 -g 8 -x264-params open-gop=1");
  std::vector files = {
      test::write_rotated(plain, folder / "turned.mp4", 90),
      test::write_pattern(
          folder / "uneven.mkv",
          "-vf settb=1/1000,setpts=(N+N*N/17)/25/TB -fps_mode passthrough -enc_time_base 1/1000 -g 8"),
      test::write_pattern(folder / "a.avi", "-bf 2")};
  for (const auto& [name, options] : {std::pair{"edited.mp4", "-ss 0.2"}, {"a.ts", ""}}) {
    test::run_ffmpeg(fmt::format("{} -i {} -c copy", options, plain), folder / name);
    files.push_back(folder / name);
  }
  for (const std::string& file : files) {
    const std::vector<Frame> truth = test::frames_of(file);
    int readings_through = 0;
    const Seeker seeker([&](std::int64_t /*frame*/) { return ++readings_through, open_source(file); }, file,
                        times_of(truth));
    for (const int first : {0, 7, 18}) {
      Seeker::Cursor cursor(seeker, first);
      for (Frame frame; cursor.next() < first + 3;) {
        cursor.read(frame);
        EXPECT_TRUE(frame.bytes == truth.at(cursor.next() - 1).bytes) << file << ' ' << frame.index;
      }
    }
    EXPECT_EQ(readings_through, file.ends_with("avi") ? 3 : 0) << file;
  }
}

TEST(FrameCacheThreads, GivesEachFrameOfAWalkAndReportsOneThatFails) {
  constexpr int kFrames = 250;
  constexpr std::size_t kBroken = 200;
  const auto picture = [](std::size_t index) {
    if (index == kBroken) fail("it is broken");
    Image image(2, 2);
    std::ranges::fill(image.bytes(), index);
    return image;
  };
  const Seeker seeker([&](std::int64_t first) { return open_pictures(kFrames, picture, first); }, "",
                      std::vector<double>(kFrames));
  FrameCache cache(seeker, /*frame_bytes=*/16 << 20);
  test::Random random(0);
  for (int step = 0, at = 0; step < 1000; ++step) {
    at = random.chance(0.03F) ? random.between(0, kFrames - 1)
                              : std::clamp(at + random.between(-2, 1), 0, kFrames - 1);
    if (at == kBroken) continue;
    ASSERT_EQ(cache.get(at)->bytes[0], at);
  }
  for (int at = kBroken - 1; at >= 0; --at) ASSERT_EQ(cache.get(at)->bytes[0], at);
  EXPECT_THROW(cache.get(kBroken), Error);
}

}  // namespace
}  // namespace mien::video
