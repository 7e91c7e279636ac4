#include "backends/cpu/subspace/gabor_plan.h"

#include <algorithm>

namespace mien::cpu {
namespace {

namespace gabor = compute::gabor;

constexpr double kTurn = 2 * std::numbers::pi;

/// The gains also undo the transforms' scaling.
GaborPlan::Band band_of(int scale, double gabor::Filter::*frequency, int grid) {
  const double step = kTurn / grid;
  GaborPlan::Band band{grid, -grid};
  for (int orientation = 0; orientation < gabor::kOrientations; ++orientation) {
    const gabor::Filter filter = gabor::filter_at(scale, orientation);
    const double reach = gabor::kBandDeviations / filter.deviation;
    band.first = std::min(band.first, static_cast<int>(std::ceil((filter.*frequency - reach) / step)));
    band.last = std::max(band.last, static_cast<int>(std::floor((filter.*frequency + reach) / step)));
  }
  for (int bin = band.first; bin <= band.last; ++bin) {
    for (int orientation = 0; orientation < gabor::kOrientations; ++orientation) {
      const gabor::Filter filter = gabor::filter_at(scale, orientation);
      const double offset = (bin * step - filter.*frequency) * filter.deviation;
      band.gains.push_back(static_cast<float>(std::exp(-offset * offset / 2) / grid));
    }
  }
  return band;
}

}  // namespace

GaborPlan::GaborPlan() {
  for (int scale = 0; scale < gabor::kScales; ++scale) {
    across[scale] = band_of(scale, &gabor::Filter::across, kGrid.width);
    down[scale] = band_of(scale, &gabor::Filter::down, kGrid.height);
  }
  for (int i = 0; i < std::ssize(twiddles); ++i) twiddles[i] = std::polar(1., kTurn * i / kGrid.height);
  for (int i = 1; i < kGrid.height; ++i) reversed[i] = reversed[i / 2] / 2 + i % 2 * (kGrid.height / 2);
}

}  // namespace mien::cpu
