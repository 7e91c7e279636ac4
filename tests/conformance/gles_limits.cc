// Work that is larger than OpenGL ES can bind at once. Buffers are limited to 1 MiB, so the tests can stay
// small.

#include <gmock/gmock.h>

#include "backends/reference/reference.h"
#include "compute/precision.h"
#include "compute/subspace.h"
#include "conformance/conformance.h"
#include "graph/lower.h"
#include "support/files.h"
#include "support/model_builder.h"

namespace mien::test {
namespace {

class GlesLimits : public Conformance {
 protected:
  /// `work` writes `floats` floats on a queue.
  template <typename Work>
  double error_of(std::size_t floats, const Work& work) {
    const auto result_on = [&](compute::Queue& queue) {
      const compute::Address result = put(queue, std::vector<float>(floats, NAN));
      work(queue, result);
      return get<float>(queue, result, floats);
    };
    return compute::relative_error(result_on(*queue_), result_on(*reference_));
  }

  compute::Matrix whole_numbers(compute::Queue& queue, int count, int dimensions) {
    std::vector<float> values = Random(count).floats(std::size_t{1} * count * dimensions, 3);
    for (float& value : values) value = std::round(value);
    return {put(queue, values), count, dimensions};
  }
};

TEST_P(GlesLimits, APictureIsReadInBands) {
  constexpr Size kPicture = {701, 1203};
  constexpr Size kCrop = {33, 21};
  const auto results_on = [&](compute::Queue& queue) {
    const compute::DeviceImage picture = {put(queue, Random(1).bytes(compute::bytes_of(kPicture))), kPicture};
    compute::DownsampleJob downsample = {picture};
    const std::size_t shrunk = compute::bytes_of(downsample.target_size());
    const std::size_t crops = 3 * compute::bytes_of(kCrop);
    downsample.target = put(queue, std::vector<std::uint8_t>(shrunk + 2 * crops));
    queue.downsample4({&downsample, 1});
    queue.crop(std::vector<compute::CropJob>{{picture, 5, 0}, {picture, 690, 1190}, {picture, 1, 1100}},
               kCrop, downsample.target + shrunk);
    queue.warp(std::vector<compute::WarpJob>{{picture, {0, 2, 9, -2, 0, 1220}},
                                             {picture, {1, 0, 0.5F, 0, 1, 600.5F}},
                                             {picture, {4, 0, 0, 0, 4, -7}}},
               kCrop, downsample.target + shrunk + crops);
    return get<std::uint8_t>(queue, downsample.target, shrunk + 2 * crops);
  };
  EXPECT_TRUE(results_on(*queue_) == results_on(*reference_));
}

TEST_P(GlesLimits, MatricesAreCutIntoRuns) {
  EXPECT_LT(error_of(std::size_t{150} * 6,
                     [&](compute::Queue& queue, compute::Address weights) {
                       const compute::Matrix rows = whole_numbers(queue, 150, 2000);
                       queue.subspace().normalise(rows);
                       queue.subspace().project(rows, whole_numbers(queue, 6, 1000), 1, weights);
                     }),
            1e-5);
  for (const auto& [rows, queries, k] : {std::array{9000, 2, 1500}, {1100, 130, 2}}) {
    const auto search_on = [&, rows = rows, queries = queries, k = k](compute::Queue& queue) {
      std::vector<int> found;
      for (const auto& neighbor :
           queue.search(whole_numbers(queue, rows, 33), whole_numbers(queue, queries, 33), k))
        found.push_back(neighbor.row);
      return found;
    };
    EXPECT_TRUE(search_on(*queue_) == search_on(*reference_)) << rows << " rows";
  }
}

TEST_P(GlesLimits, ABatchIsCutIntoPassesAndWhatCannotBeCutIsRefused) {
  Random random(0);
  ModelBuilder net(random, 3);
  const auto maps = net.conv("input", {16, 3});
  const graph::Model model = net.finish({net.conv(maps, {2}), net.node("GlobalAveragePool", {maps})});
  const auto program_for = [&](int side) { return lower_for_pixels(model, side, side, {}); };
  const std::vector<std::uint8_t> pixels = random.bytes(7 * compute::bytes_of({49, 49}));
  const auto run_on = [&](const compute::Device& device, compute::Queue& queue) {
    return run_from_host(queue, *device.compile(program_for(49), precision_), 7,
                         std::as_bytes(std::span(pixels)));
  };
  EXPECT_LT(
      compute::relative_error(run_on(*device_, *queue_), run_on(*reference::open_device(), *reference_)),
      2e-5);
  EXPECT_THAT([&] { device_->compile(program_for(200), precision_); }, FailsWith("the GPU binds at most 1;"));
}

INSTANTIATE_TEST_SUITE_P(Each, GlesLimits, testing::Values("gles_tiny"),
                         [](const auto& target) { return target.param; });

}  // namespace
}  // namespace mien::test
