// The public API, as a user's program calls it.

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/file.h"
#include "engine/pictures/picture_reader.h"
#include "mien/mien.h"
#include "support/files.h"

namespace mien {
namespace {

using test::FailsWith;

EngineOptions on(const std::string& device) {
  return {.compute = {device}, .models = test::shared_folder() / "models"};
}

Picture lfw(const std::string& person, int number) {
  return Picture::from_file(test::shared_folder() / "data/lfw/images" / person /
                            (person + "_000" + std::to_string(number) + ".jpg"));
}

bool has_gpu() { return list_devices()[1].available; }

TEST(Engine, PathBytesAndStridedPixelsGiveTheSameEmbedding) {
  MIEN_NEEDS_SHARED_FOLDER();
  const Engine engine(on("cpu"));
  const Picture file = lfw("Abel_Pacheco", 1);
  const std::vector<float> embedding = engine.embed(file).at(0).embedding;
  ASSERT_EQ(embedding.size(), 128U);
  EXPECT_EQ(engine.embed(Picture::from_bytes(read_file(file.name(), 1 << 20))).at(0).embedding, embedding);

  // Bottom row first, BGRA, with a gap after each row.
  const Image image = PictureReader::decode(file);
  const std::ptrdiff_t row_bytes = 4 * image.width() + 12;
  std::vector<std::uint8_t> buffer(image.height() * row_bytes);
  std::uint8_t* first_red = &buffer[(image.height() - 1) * row_bytes + 2];
  for (int y = 0; y < image.height(); ++y) {
    for (int i = 0; i < image.width() * kRgb; ++i)
      first_red[-y * row_bytes + i / kRgb * 4 - i % kRgb] = image.row(y)[i];
  }
  const Pixels pixels = {first_red, image.width(), image.height(), -row_bytes, 4, -1};
  EXPECT_EQ(engine.embed(Picture::from_pixels(pixels)).at(0).embedding, embedding);
}

TEST(Engine, ConcurrentSinksMayCallItWhileOtherThreadsDo) {
  MIEN_NEEDS_SHARED_FOLDER();
  EngineOptions options = on("cpu");
  options.compute.threads = 2;
  const Engine engine(options);
  const std::vector<Picture> pictures(3, lfw("Abel_Pacheco", 1));
  const auto detect_one = [&] { EXPECT_EQ(engine.detect(pictures[0]).size(), 1U); };
  std::vector<std::jthread> callers;
  for (int i = 0; i < 3; ++i) {
    callers.emplace_back([&] { engine.detect(pictures, [&](const Photo& /*photo*/) { detect_one(); }); });
    callers.emplace_back([&] {
      for (int round = 0; round < 4; ++round) detect_one();
    });
  }
}

TEST(Engine, ABatchComesInOrderWithItsErrorsAndEqualsSingleCalls) {
  MIEN_NEEDS_SHARED_FOLDER();
  const Engine engine(on("cpu"));
  const std::vector<std::uint8_t> grey(kRgb, 128);
  const std::vector<Picture> pictures = {lfw("Abel_Pacheco", 1), Picture::from_bytes({}, "nothing"),
                                         Picture::from_pixels({grey.data(), 1, 1}), lfw("Jimmy_Carter", 1)};
  std::vector<Photo> photos;
  engine.embed(pictures, [&](Photo photo) { photos.push_back(std::move(photo)); });
  ASSERT_EQ(photos.size(), 4U);
  EXPECT_EQ(photos[1].error, "the file is empty");
  EXPECT_TRUE(photos[2].error.empty() && photos[2].faces.empty());
  EXPECT_EQ(photos[3].index, 3U);
  EXPECT_EQ(photos[3].faces.at(0).embedding, engine.embed(pictures[3]).at(0).embedding);
  EXPECT_THAT([&] { engine.detect(pictures[1]); }, FailsWith("nothing: the file is empty"));
  EXPECT_THROW(engine.detect(pictures, [](const Photo&) { throw std::out_of_range("enough"); }),
               std::out_of_range);
  EXPECT_FALSE(engine.detect(pictures[0]).empty());
}

void share_among_threads(const std::string& device) {
  const Engine engine(on(device));
  std::vector<std::vector<float>> embeddings(8);
  {
    std::vector<std::jthread> threads;
    for (auto& embedding : embeddings) {
      threads.emplace_back([&] { embedding = engine.embed(lfw("Abel_Pacheco", 1)).at(0).embedding; });
    }
  }
  EXPECT_THAT(embeddings, testing::Each(engine.embed(lfw("Abel_Pacheco", 1)).at(0).embedding));
}

TEST(Engine, ThreadsShareOneOnTheCpu) {
  MIEN_NEEDS_SHARED_FOLDER();
  share_among_threads("cpu");
}

TEST(Engine, ThreadsShareOneOnTheGpu) {
  MIEN_NEEDS_SHARED_FOLDER();
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  share_among_threads("cuda");
}

/// Whether `check` holds in a forked child.
bool holds_in_a_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Engine, AForkedChildCarriesOnWithTheCpu) {
  MIEN_NEEDS_SHARED_FOLDER();
  const Engine engine(on("cpu"));
  const auto compare = [&] {
    return engine.compare(lfw("Abel_Pacheco", 1), lfw("Abel_Pacheco", 4)).similarity;
  };
  const float similarity = compare();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // The workers go to sleep, holding no lock.
  EXPECT_TRUE(holds_in_a_child([&] { return compare() == similarity; }));
}

TEST(Engine, AForkedChildIsToldThatTheGpuIsGone) {
  MIEN_NEEDS_SHARED_FOLDER();
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  const Engine engine(on("cuda"));
  const auto detect = [&] { engine.detect(lfw("Abel_Pacheco", 1)); };
  detect();
  EXPECT_TRUE(holds_in_a_child([&] { return testing::Value(detect, FailsWith("after fork")); }));
}

TEST(Engine, RefusesBadOptions) {
  EXPECT_THAT([] { Engine(on("cuda:x")); }, FailsWith("there is no device 'cuda:x'"));
  EXPECT_THAT([] { Engine(on("cuda:99")); }, FailsWith("cuda:99 cannot be used: "));
  EXPECT_THAT([] { Engine({.min_score = 0}); }, FailsWith("minimum score"));
  EXPECT_THAT([] { Engine({.compute = {.threads = -1}}); }, FailsWith("threads"));
}

TEST(Gallery, SeesWhatAnotherHandleEnrols) {
  MIEN_NEEDS_SHARED_FOLDER();
  const test::TemporaryFolder folder;
  Gallery writer = Gallery::open_or_create(folder / "people.db", on("cpu"));
  const Enrollment first = writer.enroll({"Abel Pacheco", lfw("Abel_Pacheco", 1)});
  const Gallery reader = Gallery::open(folder / "people.db", on("cpu"));
  EXPECT_EQ(reader.identify(lfw("Abel_Pacheco", 4)).at(0).identity.value().person, first.person);
  EXPECT_FALSE(reader.identify(lfw("Jimmy_Carter", 4)).at(0).identity);

  EXPECT_TRUE(writer.enroll({"Jimmy Carter", lfw("Jimmy_Carter", 1)}).added);
  EXPECT_FALSE(writer.enroll({"Jimmy Carter", lfw("Jimmy_Carter", 1)}).added);
  EXPECT_THAT(
      [&] {
        writer.enroll({"Abel Pacheco", lfw("Jimmy_Carter", 1)});
      },
      FailsWith("already enrolled as Jimmy Carter"));
  EXPECT_EQ(reader.identify(lfw("Jimmy_Carter", 4)).at(0).identity.value().name, "Jimmy Carter");
}

TEST(Network, RunsABatchAndChecksItsShape) {
  MIEN_NEEDS_SHARED_FOLDER();
  const Network network(test::shared_folder() / "models/MobileFaceNet.onnx", {"cpu"});
  const std::vector<float> values(std::size_t{2} * 3 * 112 * 112, 0.5F);
  const Tensor output = network.run(values, std::vector<std::int64_t>{2, 3, 112, 112}).at(0);
  EXPECT_THAT(output.shape, testing::ElementsAre(2, 128));
  EXPECT_EQ(output.values[5], output.values[128 + 5]);
  EXPECT_THAT(
      [&] {
        network.run(values, std::vector<std::int64_t>{3, 3, 112, 112});
      },
      FailsWith("75264 values"));
}

}  // namespace
}  // namespace mien
