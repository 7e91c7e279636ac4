// Groups a file of MobileFaceNet's embeddings as `mien index` would, and writes each one's group. The
// times of each pass go to standard error.

#include "search/grouping.h"

#include <tbb/info.h>

#include <cmath>
#include <fstream>
#include <iostream>

#include "base/error.h"
#include "base/file.h"
#include "clock.h"
#include "open_device.h"

namespace mien {
namespace {

constexpr int kDimensions = 128;
constexpr embed::Matching kMatching = {compute::Metric::kDot, 0.28F, 0.066F};

search::Clusters read_faces(const std::filesystem::path& path) {
  std::array<float, kDimensions> embedding{};
  search::Clusters clusters(kDimensions, std::filesystem::file_size(path) / sizeof(embedding));
  std::ifstream file(path, std::ios::binary);
  while (file.read(reinterpret_cast<char*>(embedding.data()), sizeof(embedding)))
    clusters.add_face(clusters.add(), embedding, 1);
  return clusters;
}

/// Avoids getrusage, which would include the memory of the parent process.
std::int64_t peak_mebibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (word != "VmHWM:" && status) status >> word;
  std::int64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes >> 10;
}

void run(const std::string& device_name, const char* embeddings, const char* output, bool is_exact) {
  const double start = bench::monotonic_seconds();
  const std::shared_ptr<compute::Device> device = bench::open_device(device_name);
  search::GroupingOptions options;
  options.make_workspace = [&](int threads) {
    auto workspace = std::make_unique<compute::Workspace>(compute::Workspace{device->make_queue()});
    workspace->queue->set_threads(threads);
    return workspace;
  };
  if (is_exact) options.max_exact_pairs = INFINITY;
  options.on_pass = [](const search::GroupingPass& pass) {
    std::cerr << fmt::format("{} of {} sets searched in {:.2f} s, {} links tried in {:.2f} s\n", pass.queries,
                             pass.sets, pass.search_seconds, pass.links, pass.link_seconds);
  };
  search::Clusters clusters = read_faces(embeddings);
  std::cerr << fmt::format("read in {:.2f} s\n", bench::monotonic_seconds() - start);
  search::group(clusters, kMatching, *options.make_workspace(tbb::info::default_concurrency()), options);
  std::vector<std::int32_t> groups(clusters.count());
  for (int face = 0; face < clusters.count(); ++face) groups[face] = clusters.root(face);
  const double taken = bench::monotonic_seconds() - start;

  write_file(output,
             {reinterpret_cast<const std::uint8_t*>(groups.data()), groups.size() * sizeof(groups[0])});
  std::cout << fmt::format(R"({{"seconds": {}, "mebibytes": {}}})", taken, peak_mebibytes()) << '\n';
}

}  // namespace
}  // namespace mien

int main(int argc, char** argv) try {
  if (argc != 5)
    mien::fail("give a device, a file of float32 embeddings, a file for the groups, and exact or usual");
  mien::run(argv[1], argv[2], argv[3], std::string_view(argv[4]) == "exact");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "mien_bench_grouping: " << error.what() << '\n';
  return 2;
}
