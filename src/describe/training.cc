#include "describe/training.h"

#include <algorithm>

#include "base/error.h"
#include "describe/calibration.h"
#include "describe/fitting.h"

namespace mien::describe {

SubspaceModel train(compute::Queue& queue, const Examples& examples, const TrainingOptions& options) {
  using compute::Metric;
  const bool gabor = options.method == TrainingMethod::kGabor;
  const Metric metric = gabor ? Metric::kDot : options.distance == Distance::kL1 ? Metric::kL1 : Metric::kL2;
  // Eigenfaces tell people apart less well, and at Gabor's rate would turn away too many who are known.
  const double stranger_rate = gabor ? 0.05 : 0.085;
  const Fit fit = [&](const Examples& some) {
    return gabor ? fit_discriminants(queue, some, options.components)
                 : fit_eigenfaces(queue, some, options.components, metric);
  };

  SubspaceModel model = {.method = options.method, .projection = fit(examples)};
  if (model.projection.outputs == 0) fail("the faces do not differ, so there is nothing to learn");
  model.matching = calibrate(queue, examples, fit, metric, stranger_rate);
  return model;
}

Image draw_eigenfaces(const SubspaceModel& model) {
  constexpr int kColumns = 8;
  constexpr int kMostTiles = 64;
  const Projection& projection = model.projection;
  const auto [width, height] = model.frame.size;
  const int tiles = std::min(projection.outputs + 1, kMostTiles);
  Image sheet(std::int64_t{width} * std::min(tiles, kColumns),
              std::int64_t{height} * divide_up(tiles, kColumns));
  std::ranges::fill(sheet.bytes(), 0);
  for (int tile = 0; tile < tiles; ++tile) {
    const std::size_t pixels = projection.mean.size();
    const std::span<const float> values =
        tile == 0 ? std::span(projection.mean)
                  : std::span(projection.basis).subspan((tile - 1) * pixels, pixels);
    const auto [least, most] = std::ranges::minmax(values);
    for (int i = 0; i < width * height; ++i) {
      const long grey = most > least ? std::lround(255 * (values[i] - least) / (most - least)) : 128;
      const std::ptrdiff_t x = tile % kColumns * width + i % width;
      std::fill_n(sheet.row(tile / kColumns * height + i / width) + x * kRgb, kRgb,
                  static_cast<std::uint8_t>(grey));
    }
  }
  return sheet;
}

}  // namespace mien::describe
