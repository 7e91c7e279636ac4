#include "engine/pipeline/image_loader.h"

#include <gtest/gtest.h>

#include <atomic>
#include <complex>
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

TEST(Arrival, APartialPictureReadsLikeAWholeOne) {
  constexpr Size kView = {24, 16};
  Image waves(1800, 1400);
  for (int y = 0; y < waves.height(); ++y) {
    for (int at = 0; at < kRgb * waves.width(); ++at)
      waves.row(y)[at] = std::abs((at / kRgb + y / (1 + at % kRgb)) / 2 % 400 - 200);
  }
  const Picture picture = Picture::from_bytes(media::encode_jpeg(waves));
  std::atomic<std::int64_t> free_bytes = 1 << 30;
  compute::Workspace workspace{std::make_unique<DistantQueue>(free_bytes)};
  std::array<Item, 2> items;
  read_picture(picture, DecodeMode::kPartial, items[0]);
  read_picture(picture, DecodeMode::kPixels, items[1]);
  ASSERT_TRUE(items[0].partial);
  ASSERT_EQ(bring_to_device(workspace, items).size(), 2);

  test::Random random(0);
  std::vector<std::uint8_t> views(2 * compute::bytes_of(kView));
  const auto expect_equal_views = [&] {
    for (std::size_t i = 0; i < views.size() / 2; ++i)
      ASSERT_NEAR(views[i], views[views.size() / 2 + i], 4) << i;
  };
  for (int trial = 0; trial < 100; ++trial) {
    SCOPED_TRACE(trial);
    // Every other view is at a corner, and reaches past it. Those from the quarter have a softer edge.
    const bool at_corner = trial % 2 == 0;
    const int left = at_corner ? random.between(1770, 1799) : random.between(400, 1400);
    const int top = at_corner ? random.between(0, 20) : random.between(400, 1000);
    workspace.crop(
        std::array<compute::CropJob, 2>{{{items[0].picture, left, top}, {items[1].picture, left, top}}},
        kView, {views.data()});
    expect_equal_views();
    const std::complex turn = std::polar(0.1F * static_cast<float>(random.between(3, at_corner ? 59 : 120)),
                                         static_cast<float>(trial));
    const Transform map = {turn.real(), -turn.imag(), static_cast<float>(left),
                           turn.imag(), turn.real(),  static_cast<float>(top)};
    workspace.warp(std::array<compute::WarpJob, 2>{{{items[0].picture, map}, {items[1].picture, map}}}, kView,
                   {views.data()});
    expect_equal_views();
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
