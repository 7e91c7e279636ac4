#include "engine/pipeline/image_loader.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstring>

#include "backends/reference/reference.h"
#include "engine/pictures/picture_reader.h"
#include "engine/pipeline/pipeline.h"
#include "media/image/codecs.h"
#include "media/image/encode.h"
#include "support/random.h"

namespace mien::engine {
namespace {

/// Stands for a GPU: it has memory of its own, up to a limit, and decodes JPEGs unless it `refuses`.
class DistantQueue final : public reference::Queue {
 public:
  explicit DistantQueue(std::atomic<std::int64_t>& free_bytes) : free_bytes_(free_bytes) {}

  bool reads_host_memory() const override { return false; }

  compute::Buffer allocate(std::size_t bytes) override {
    const auto size = static_cast<std::int64_t>(bytes);
    const compute::Buffer block = reference::Queue::allocate(bytes);
    compute::Buffer counted(block.get(), [block, size, &free = free_bytes_](void*) { free += size; });
    if ((free_bytes_ -= size) < 0) throw compute::OutOfMemory("no room");
    return counted;
  }

  bool decode(std::span<const compute::JpegJob> jobs) override {
    for (const compute::JpegJob& job : refuses ? jobs.first(0) : jobs) {
      upload(std::as_bytes(media::decode_jpeg(job.file).image.bytes()), job.target.pixels);
      ++decoded;
    }
    return !refuses;
  }

  bool refuses = false;
  int decoded = 0;

 private:
  std::atomic<std::int64_t>& free_bytes_;
};

TEST(Arrival, APictureIsTheSameWhoeverDecodesIt) {
  constexpr int kOrientations = 8;
  Image upright(70, 67);
  std::ranges::copy(test::Random(0).bytes(upright.bytes().size()), upright.row(0));
  std::vector<Picture> pictures;
  for (std::uint8_t orientation = 1; orientation <= kOrientations; ++orientation) {
    std::vector<std::uint8_t> file = media::encode_jpeg(upright);
    // An APP1 segment whose one directory has one entry.
    file.insert(file.begin() + 2,
                {0xFF, 0xE1, 0, 34,   'E', 'x', 'i', 'f', 0, 0, 'M', 'M',         0, 42, 0, 0, 0, 8,
                 0,    1,    1, 0x12, 0,   3,   0,   0,   0, 1, 0,   orientation, 0, 0,  0, 0, 0, 0});
    pictures.push_back(Picture::from_bytes(file, std::to_string(orientation)));
  }
  ASSERT_EQ(PictureReader::decode(pictures.back()).width(), upright.height());
  pictures.push_back(Picture::from_bytes(media::encode_png(upright)));
  std::vector<std::uint8_t> cut_off = media::encode_jpeg(upright);
  cut_off.erase(cut_off.begin() + std::ssize(cut_off) / 2, cut_off.end() - 2);  // The end marker stays.
  pictures.push_back(Picture::from_bytes(cut_off));

  for (const bool refuses : {false, true}) {
    std::atomic<std::int64_t> free_bytes = 1 << 30;
    compute::Workspace workspace{std::make_unique<DistantQueue>(free_bytes)};
    auto& queue = static_cast<DistantQueue&>(*workspace.queue);
    queue.refuses = refuses;
    std::vector<Item> items(pictures.size());
    for (std::size_t i = 0; i < items.size(); ++i)
      read_picture(pictures[i], DecodeMode::kDeferJpegs, items[i]);
    ASSERT_EQ(bring_to_device(workspace, items).size(), items.size() - 1);
    EXPECT_EQ(queue.decoded, refuses ? 0 : kOrientations);
    EXPECT_EQ(items.back().photo.error, "the JPEG data is cut off or damaged");
    for (std::size_t i = 0; i + 1 < items.size(); ++i) {
      const Image truth = PictureReader::decode(pictures[i]);
      ASSERT_EQ(items[i].picture.size, (Size{truth.width(), truth.height()}));
      EXPECT_EQ(std::memcmp(truth.row(0), items[i].picture.pixels.as<void>(), truth.bytes().size()), 0)
          << pictures[i].name();
    }
  }
}

class CrampedDevice final : public compute::Device {
 public:
  std::string description() const override { return "cramped"; }
  compute::BatchLimits batch_limits() const override {
    return {.batch_pictures = 8, .batch_pixels = 1 << 30, .queues = 4};
  }
  std::shared_ptr<const compute::Executable> compile(graph::Program /*program*/,
                                                     Precision /*precision*/) const override {
    return nullptr;
  }
  std::unique_ptr<compute::CascadeScanner> prepare_cascade(
      const compute::Cascade& /*cascade*/) const override {
    return nullptr;
  }
  std::unique_ptr<compute::Queue> make_queue() const override {
    return std::make_unique<DistantQueue>(free_bytes_);
  }

 private:
  mutable std::atomic<std::int64_t> free_bytes_ = 50'000;  // One picture of 100x100, and not two.
};

TEST(Arrival, OnlyAPictureThatCannotFitAloneFails) {
  const std::vector<std::uint8_t> grey(compute::bytes_of({200, 200}), 128);
  std::vector<Picture> pictures(60, Picture::from_pixels({grey.data(), 100, 100}));
  pictures[17] = Picture::from_pixels({grey.data(), 200, 200});
  ModelSet models({.detector = "none",
                   .session = Session(std::make_shared<Session::State>(DeviceOptions{"cpu"},
                                                                       std::make_shared<CrampedDevice>()))});
  std::vector<Photo> photos;
  run_pipeline(models, {}, pictures, [&](Photo photo) { photos.push_back(std::move(photo)); });
  ASSERT_EQ(photos.size(), pictures.size());
  for (const Photo& photo : photos) {
    EXPECT_EQ(photo.error, photo.index == 17 ? "no room" : "");
    EXPECT_EQ(photo.faces.size(), photo.index == 17 ? 0U : 1U);
  }
}

}  // namespace
}  // namespace mien::engine
