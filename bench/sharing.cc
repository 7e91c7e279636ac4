// Times `identify` on a folder's photos: as one batch, and from many threads that each pass one photo.

#include <algorithm>
#include <atomic>
#include <iostream>
#include <thread>

#include "base/error.h"
#include "clock.h"
#include "mien/gallery.h"

namespace mien {
namespace {

constexpr int kRounds = 5;

double batch_seconds(const Gallery& gallery, std::span<const Picture> pictures) {
  const double start = bench::monotonic_seconds();
  gallery.identify(pictures, [](const Photo& photo) {
    if (!photo.error.empty()) fail("{}", photo.error);
  });
  return bench::monotonic_seconds() - start;
}

double callers_seconds(const Gallery& gallery, std::span<const Picture> pictures, int count) {
  const double start = bench::monotonic_seconds();
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> callers(count);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (std::size_t i = next++; i < pictures.size(); i = next++) gallery.identify(pictures[i]);
    });
  }
  callers.clear();
  return bench::monotonic_seconds() - start;
}

void run(const char* device, const char* gallery_path, const char* folder, int callers) {
  EngineOptions options;
  options.compute.device = device;
  const Gallery gallery = Gallery::open(gallery_path, options);
  std::vector<Picture> pictures;
  for (const FoundFile& file : find_pictures(folder)) pictures.push_back(Picture::from_file(file.path));
  std::vector<double> batch;
  std::vector<double> singles;
  for (int round = 0; round < kRounds; ++round) {
    batch.push_back(batch_seconds(gallery, pictures));
    singles.push_back(callers_seconds(gallery, pictures, callers));
  }
  std::cout << fmt::format(R"({{"photos": {}, "batch": {}, "callers": {}}})", pictures.size(),
                           std::ranges::min(batch), std::ranges::min(singles))
            << '\n';
}

}  // namespace
}  // namespace mien

int main(int argc, char** argv) try {
  if (argc != 5) mien::fail("give a device, a gallery, a folder of photos, and the number of callers");
  mien::run(argv[1], argv[2], argv[3], std::stoi(argv[4]));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_sharing: " << error.what() << '\n';
  return 2;
}
