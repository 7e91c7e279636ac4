#include "video/y4m.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "support/files.h"

namespace mien::video::y4m_test {
namespace {

void read_first(const std::string& stream, Frame& frame) {
  const test::TemporaryFolder folder;
  write_file(folder / "clip.y4m", bytes_of(stream));
  InterruptibleReader reader(UniqueFd(open((folder / "clip.y4m").c_str(), O_RDONLY | O_CLOEXEC)));
  Y4mReader(reader).read(frame);
}

TEST(Y4m, AFrameTakesMemoryOnlyAsItsDataComes) {
  Frame frame;
  EXPECT_THAT([&] { read_first("YUV4MPEG2 W16000 H16000 C444p16\nFRAME\n", frame); },
              test::FailsWith("cut off at frame 0"));
  EXPECT_LT(frame.bytes.capacity(), 1U << 23);

  const std::string samples = std::string((6 << 20) - 1, 'a') + 'z';
  read_first("YUV4MPEG2 W2048 H2048\nFRAME\n" + samples, frame);
  EXPECT_TRUE(std::string(frame.bytes.begin(), frame.bytes.end()) == samples);
}

}  // namespace
}  // namespace mien::video::y4m_test
