#include <gtest/gtest.h>

#include "base/file.h"
#include "media/image/decode.h"
#include "media/image/encode.h"
#include "media/image/partial_jpeg.h"
#include "media/image/plain_jpeg.h"
#include "support/files.h"
#include "support/random.h"

namespace mien::media {
namespace {

TEST(PlainJpeg, IsNeverAFileThatTheDecoderRefuses) {
  test::Random random(0);
  Image noise(72, 65);
  std::ranges::copy(random.bytes(noise.bytes().size()), noise.row(0));
  const std::vector<std::uint8_t> sound = encode_jpeg(noise);
  ASSERT_TRUE(as_plain_jpeg(sound));
  int refused = 0;
  for (int trial = 0; trial < 600; ++trial) {
    std::vector<std::uint8_t> file = sound;
    // Half of the damage is to the headers and tables.
    const int at = random.between(0, trial % 2 == 0 ? 700 : static_cast<int>(file.size()) - 100);
    if (trial % 3 == 0) {
      file.erase(file.begin() + at, file.begin() + at + random.between(1, 90));
    } else {
      std::ranges::copy(random.bytes(random.between(1, 3)), file.begin() + at);
    }
    const bool is_plain = as_plain_jpeg(file).has_value();
    EXPECT_EQ(open_partial_jpeg(file, 0) != nullptr, is_plain) << "trial " << trial;
    try {
      decode(file);
    } catch (const Error& error) {
      ++refused;
      EXPECT_FALSE(is_plain) << "trial " << trial << ": " << error.what();
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(PlainJpeg, IsWhatPhotosUsuallyAre) {
  MIEN_NEEDS_SHARED_FOLDER();
  int photos = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(test::shared_folder() / "data/wider-val")) {
    if (entry.path().extension() != ".jpg") continue;
    EXPECT_TRUE(as_plain_jpeg(read_file(entry, kMaxPictureBytes))) << entry;
    ++photos;
  }
  EXPECT_EQ(photos, 40);
}

}  // namespace
}  // namespace mien::media
