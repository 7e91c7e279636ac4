#include <map>

#include "base/file.h"
#include "conformance/conformance.h"
#include "media/image/codecs.h"
#include "media/image/plain_jpeg.h"
#include "support/files.h"

namespace mien::test {
namespace {

TEST_P(Conformance, PlainJpegsDecodeAsOnTheHost) {
  MIEN_NEEDS_SHARED_FOLDER();
  if (!device_->batch_limits().decodes_jpegs) GTEST_SKIP() << "this device leaves JPEGs to the host";
  if (const std::string cause = device_->why_no_jpegs(); !cause.empty()) GTEST_SKIP() << cause;
  std::map<std::filesystem::path, std::vector<std::uint8_t>> files;
  for (const char* folder : {"data/formats", "data/wider-val", "data/dlib-faces"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(shared_folder() / folder)) {
      if (entry.is_regular_file()) files[entry] = read_file(entry, 1 << 30);
    }
  }
  std::erase_if(files, [](const auto& file) { return !media::as_plain_jpeg(file.second); });
  ASSERT_GE(files.size(), 40U);

  std::vector<compute::JpegJob> jobs;
  for (const auto& [path, bytes] : files) {
    const Size size = media::as_plain_jpeg(bytes).value_or(media::PlainJpeg{}).stored;
    jobs.push_back({bytes, {put(*queue_, std::vector<std::uint8_t>(compute::bytes_of(size))), size}});
  }
  ASSERT_TRUE(queue_->decode(jobs));
  auto job = jobs.begin();
  for (const auto& [path, bytes] : files) {
    const Image truth = media::decode_jpeg(bytes).image;
    const auto pixels = get<std::uint8_t>(*queue_, (job++)->target.pixels, truth.bytes().size());
    double error = 0;
    for (std::size_t i = 0; i < pixels.size(); ++i) error += std::abs(pixels[i] - truth.bytes()[i]);
    EXPECT_LT(error / static_cast<double>(pixels.size()), 0.1) << path;
  }
}

}  // namespace
}  // namespace mien::test
