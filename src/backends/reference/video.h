#pragma once

#include "compute/particles.h"

namespace mien::reference {

/// The histograms of windows of one patch.
class Histograms {
 public:
  using Cells = std::array<std::array<float, compute::kBins>, compute::kCells>;

  virtual ~Histograms() = default;

  /// Samples the patch that later calls use.
  virtual void look(const compute::DeviceFrame& frame, const compute::patch::View& view, bool plain);
  /// The normalised histograms of a window. The bins of each kind sum to 1.
  Cells shares_in(const compute::patch::Window& window, const compute::FilterSettings& settings) const;
  virtual float similarity(const compute::patch::Window& window, const compute::FilterState& state,
                           const compute::FilterSettings& settings) const;

 protected:
  using Bins = std::array<float, compute::kBins>;

  void sample_grey(const compute::DeviceFrame& frame, const compute::patch::View& view);
  const std::uint8_t* grey_at(int x, int y) const {
    return &grey_[(y + 1) * compute::patch::kGreySide + x + 1];
  }
  virtual Bins votes_in(int left, int top, int right, int bottom) const;

 private:
  std::array<std::uint8_t, std::size_t{compute::patch::kGreySide} * compute::patch::kGreySide> grey_{};
  std::vector<Bins> votes_;  // [kSide][kSide]
};

compute::Estimate run_filter(const compute::DeviceFrame& frame, const compute::FilterJob& job,
                             const compute::FilterSettings& settings, Histograms& histograms);

void convert_rows(const compute::DeviceFrame& frame, int begin, int end, std::uint8_t* picture);

compute::LumaGrid sample_luma(const compute::DeviceFrame& frame);

class Video : public compute::VideoOperations {
 public:
  void to_rgb(const compute::DeviceFrame& frame, compute::Address picture) override;
  compute::LumaGrid sample_luma(const compute::DeviceFrame& frame) override {
    return reference::sample_luma(frame);
  }
  std::vector<compute::Estimate> filter(const compute::DeviceFrame& frame,
                                        std::span<const compute::FilterJob> jobs,
                                        const compute::FilterSettings& settings) override;
};

}  // namespace mien::reference
