// The particle filter, with one face for each thread. The patch's votes are summed into an integral histogram
// whose bins are the lanes of a vector. A particle then takes 25 corner loads and 16 vector square roots, and
// the square roots limit the speed. Votes are integers, so the cells equal the reference back end's.

#include "backends/cpu/tracking/particle_filter.h"

#include "backends/cpu/parallel.h"
#include "backends/cpu/targets.h"
#include "backends/reference/video.h"
#include "base/aligned.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/tracking/particle_filter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::cpu::HWY_NAMESPACE {
namespace video {

#include "backends/cpu/kernels_common-inl.h"

namespace patch = compute::patch;
using compute::kBins;

constexpr std::ptrdiff_t kRowFloats = std::ptrdiff_t{patch::kSide + 1} * kBins;

/// Computes a row of the integral histogram from `votes`, which is [kSide][kBins], and clears `votes`.
inline void integrate_row(float* votes, float* row) {
  for (int bin = 0; bin < kBins; bin += kLanes) {
    Vector sum = zero();
    for (int at = bin; at < patch::kSide * kBins; at += kBins) {
      sum = hn::Add(sum, load(votes + at));
      store(zero(), votes + at);
      store(hn::Add(sum, load(row - kRowFloats + kBins + at)), row + kBins + at);
    }
  }
}

/// For each bin: its votes in the window, and the sum over the cells of the votes' square root times that of
/// the target histogram.
template <int kAcross>
HWY_INLINE void compare(const float* table, const patch::Window& window, const compute::FilterState& state,
                        const float* floors, float* totals, float* overlaps) {
  const auto& [xs, ys] = window.edges;
  for (int bin = 0; bin < kBins; bin += kLanes) {
    Vector total = zero();
    Vector overlap = zero();
    Vector above[kAcross];
    MIEN_UNROLL for (int y = 0; y <= kAcross; ++y) {
      const float* row = table + ys[y] * kRowFloats + bin;
      MIEN_UNROLL for (int x = 0; x < kAcross; ++x) {
        const Vector strip = hn::Sub(load(row + xs[x + 1] * kBins), load(row + xs[x] * kBins));
        if (y > 0) {
          const Vector cell = hn::Add(hn::Sub(strip, above[x]), load(floors + bin));
          total = hn::Add(total, cell);
          overlap = hn::MulAdd(hn::Sqrt(cell), load(&state.roots[(y - 1) * kAcross + x][bin]), overlap);
        }
        above[x] = strip;
      }
    }
    store(total, totals + bin);
    store(overlap, overlaps + bin);
  }
}

template <bool kPlain>
float similarity_of(const float* table, const patch::Window& window, const compute::FilterState& state,
                    const compute::FilterSettings& settings) {
  float floors[kBins];
  MIEN_UNROLL for (int bin = 0; bin < kBins; ++bin) floors[bin] = patch::floor_of(bin, kPlain);
  float totals[kBins];
  float overlaps[kBins];
  compare<kPlain ? 1 : 4>(table, window, state, floors, totals, overlaps);
  float kinds[3][2] = {};
  MIEN_UNROLL for (int bin = 0; bin < kBins; ++bin) {
    kinds[compute::kind_of(bin, kPlain)][0] += totals[bin];
    kinds[compute::kind_of(bin, kPlain)][1] += overlaps[bin];
  }
  float sum = 0;
  for (int kind = 0; kind < (kPlain ? 1 : 3); ++kind)
    sum += share_of(kind, settings) * kinds[kind][1] / std::sqrt(kinds[kind][0]);
  return sum;
}

class IntegralHistograms final : public reference::Histograms {
 public:
  IntegralHistograms() {
    std::fill_n(table_.reserve(kRowFloats * (patch::kSide + 1)), kRowFloats * (patch::kSide + 1), 0.F);
  }

  __attribute__((flatten)) void look(const compute::DeviceFrame& frame, const patch::View& view,
                                     bool plain) override {
    sample_grey(frame, view);
    alignas(64) float votes[patch::kSide][kBins] = {};
    for (int y = 0; y < patch::kSide; ++y) {
      for (int x = 0; x < patch::kSide; ++x)
        patch::vote(grey_at(x, y), view.hue(frame, x, y), plain,
                    [&](int bin, int count) { votes[x][bin] = static_cast<float>(count); });
      integrate_row(votes[0], table_.data() + (y + 1) * kRowFloats);
    }
  }

  float similarity(const patch::Window& window, const compute::FilterState& state,
                   const compute::FilterSettings& settings) const override {
    return (settings.plain ? similarity_of<true> : similarity_of<false>)(table_.data(), window, state,
                                                                         settings);
  }

 private:
  Bins votes_in(int left, int top, int right, int bottom) const override {
    Bins sums;
    const auto at = [&](std::ptrdiff_t x, int y, int bin) {
      return table_.data()[y * kRowFloats + x * kBins + bin];
    };
    for (int bin = 0; bin < kBins; ++bin)
      sums[bin] = at(right, bottom, bin) - at(left, bottom, bin) - (at(right, top, bin) - at(left, top, bin));
    return sums;
  }

  AlignedFloats table_;  // [kSide + 1][kSide + 1][kBins]
};

/// The reference back end's conversion, compiled for this instruction set, on runs that the compiler can
/// vectorise.
__attribute__((flatten)) inline void convert_rows(const compute::DeviceFrame& frame, int begin, int end,
                                                  std::uint8_t* picture) {
  constexpr int kRun = 32;
  const FrameFormat format = frame.format;
  const ColourMatrix matrix(format);
  const int width = format.size.width;
  if (width < kRun || format.shift_x > 1 || width % (1 << format.shift_x) != 0)
    return reference::convert_rows(frame, begin, end, picture);
  for (std::size_t y = begin; y < static_cast<std::size_t>(end); ++y) {
    for (int next = 0; next < width; next += kRun) {
      const int x = std::min(next, width - kRun);
      const std::size_t colours = (y >> format.shift_y) * format.plane_size(1).width + (x >> format.shift_x);
      std::uint8_t samples[kRgb][kRun];
      std::copy_n(frame.plane(0) + y * width + x, kRun, samples[0]);
      for (const int plane : {1, 2}) {
        const std::uint8_t* from = frame.plane(plane) + colours;
        if (format.shift_x == 0) std::copy_n(from, kRun, samples[plane]);
        for (int i = 0; format.shift_x == 1 && i < kRun / 2; ++i)
          samples[plane][2 * i] = samples[plane][2 * i + 1] = from[i];
      }
      std::uint8_t rgb[kRun * kRgb];
      for (int i = 0; i < kRun; ++i)
        matrix.convert(samples[0][i], samples[1][i], samples[2][i], &rgb[i * kRgb]);
      std::ranges::copy(rgb, picture + (y * width + x) * kRgb);
    }
  }
}

inline std::unique_ptr<reference::Histograms> make_histograms() {
  return std::make_unique<IntegralHistograms>();
}

}  // namespace video

constexpr auto kConvertRows = video::convert_rows;
constexpr auto kMakeHistograms = video::make_histograms;

}  // namespace mien::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien::cpu {
namespace {

class Video final : public compute::VideoOperations {
 public:
  Video(const Kernels& kernels, const compute::Queue& queue) : kernels_(kernels), queue_(queue) {}

  void to_rgb(const compute::DeviceFrame& frame, compute::Address picture) override {
    split(frame.format.size.height, queue_.threads(), [&](int begin, int end) {
      (*MIEN_TABLE_FOR(kernels_.target, kConvertRows))(frame, begin, end, picture.as<std::uint8_t>());
    });
  }

  std::vector<compute::Estimate> filter(const compute::DeviceFrame& frame,
                                        std::span<const compute::FilterJob> jobs,
                                        const compute::FilterSettings& settings) override {
    const int parts = std::clamp(static_cast<int>(jobs.size()), 1, queue_.threads());
    while (std::ssize(histograms_) < parts)
      histograms_.push_back((*MIEN_TABLE_FOR(kernels_.target, kMakeHistograms))());
    std::vector<compute::Estimate> estimates(jobs.size());
    for_each_part(parts, [&](int part) {
      for (std::size_t i = part; i < jobs.size(); i += parts)
        estimates[i] = reference::run_filter(frame, jobs[i], settings, *histograms_[part]);
    });
    return estimates;
  }

 private:
  const Kernels& kernels_;
  const compute::Queue& queue_;
  std::vector<std::unique_ptr<reference::Histograms>> histograms_;
};

}  // namespace

std::unique_ptr<compute::VideoOperations> make_video(const Kernels& kernels, const compute::Queue& queue) {
  return std::make_unique<Video>(kernels, queue);
}

}  // namespace mien::cpu
#endif
