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

using Bytes = hn::ScalableTag<std::uint8_t>;
constexpr int kByteLanes = static_cast<int>(hn::MaxLanes(Bytes()));

/// ColourMatrix::convert, for kByteLanes pixels that have a chroma sample each.
HWY_INLINE void convert_run(const ColourMatrix& matrix, const std::uint8_t* ys, const std::uint8_t* us,
                            const std::uint8_t* vs, std::uint8_t* rgb) {
  const Words words;
  const hn::Rebind<std::uint8_t, Words> narrow;
  std::uint8_t planes[kRgb][kByteLanes];
  MIEN_UNROLL for (int x = 0; x < kByteLanes; x += kLanes) {
    const auto term = [&](const std::uint8_t* samples, int origin, int factor) HWY_ATTR {
      const auto sample = hn::PromoteTo(words, hn::LoadU(narrow, samples + x));
      return hn::Mul(hn::Sub(sample, hn::Set(words, origin)), hn::Set(words, factor));
    };
    const auto grey = hn::Add(term(ys, matrix.black, matrix.gain), hn::Set(words, 1 << 13));
    const auto put = [&](int channel, hn::Vec<Words> colour) HWY_ATTR {
      hn::StoreU(hn::DemoteTo(narrow, hn::ShiftRight<14>(hn::Add(grey, colour))), narrow,
                 planes[channel] + x);
    };
    put(0, term(vs, 128, matrix.red_from_v));
    put(1, hn::Add(term(us, 128, matrix.green_from_u), term(vs, 128, matrix.green_from_v)));
    put(2, term(us, 128, matrix.blue_from_u));
  }
  hn::StoreInterleaved3(hn::LoadU(Bytes(), planes[0]), hn::LoadU(Bytes(), planes[1]),
                        hn::LoadU(Bytes(), planes[2]), Bytes(), rgb);
}

inline void convert_rows(const compute::DeviceFrame& frame, int begin, int end, std::uint8_t* picture) {
  const FrameFormat format = frame.format;
  const ColourMatrix matrix(format);
  const int width = format.size.width;
  if (width < kByteLanes || format.shift_x > 1) return reference::convert_rows(frame, begin, end, picture);
  const std::size_t chroma_width = format.plane_size(1).width;
  std::vector<std::uint8_t> doubled(format.shift_x * 4 * chroma_width);
  const auto chroma_row = [&](int plane, std::size_t y) -> const std::uint8_t* {
    const std::uint8_t* row = frame.plane(plane) + (y >> format.shift_y) * chroma_width;
    if (format.shift_x == 0) return row;
    std::uint8_t* wide = &doubled[(plane - 1) * 2 * chroma_width];
    for (std::size_t x = 0, count = chroma_width; x < count; ++x) wide[2 * x] = wide[2 * x + 1] = row[x];
    return wide;
  };
  for (std::size_t y = begin; y < static_cast<std::size_t>(end); ++y) {
    const std::uint8_t* us = chroma_row(1, y);
    const std::uint8_t* vs = chroma_row(2, y);
    for (int next = 0; next < width; next += kByteLanes) {
      const int x = std::min(next, width - kByteLanes);  // The last run overlaps the one before.
      convert_run(matrix, frame.plane(0) + y * width + x, us + x, vs + x, picture + (y * width + x) * kRgb);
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

  compute::LumaGrid sample_luma(const compute::DeviceFrame& frame) override {
    return reference::sample_luma(frame);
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
