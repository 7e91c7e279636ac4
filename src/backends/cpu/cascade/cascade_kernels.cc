// Evaluates the cascade on a vector of adjacent windows at once. Their corners are adjacent words, so each
// corner is one plain load; a gather would be as slow as scalar code. A vector continues until all its
// windows are rejected. Speed is limited by loads that straddle cache lines. Each lane does the reference's
// arithmetic, and every node of a tree is evaluated so that no lane branches.

#include "backends/cpu/cascade/cascade_kernels.h"

#include <bit>

#include "backends/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/cascade/cascade_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::cpu::HWY_NAMESPACE {
namespace cascade {

namespace hn = hwy::HWY_NAMESPACE;
using compute::Cascade;

using IntTag = hn::ScalableTag<std::int32_t>;
using FloatTag = hn::Rebind<float, IntTag>;
using Ints = hn::Vec<IntTag>;
using Reals = hn::Vec<FloatTag>;
using Choice = hn::Mask<IntTag>;

constexpr int kWindows = static_cast<int>(hn::MaxLanes(IntTag()));

HWY_INLINE Ints all(std::uint32_t value) { return hn::Set(IntTag(), static_cast<std::int32_t>(value)); }

HWY_INLINE std::uint32_t bits_of(Choice choice) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(IntTag(), choice, bytes);
  return kWindows > 8 ? bytes[0] | bytes[1] << 8 : bytes[0];
}

HWY_INLINE Ints box_sum(const std::int32_t* table, const int (&corners)[4]) {
  const auto at = [&](int corner) HWY_ATTR { return hn::LoadU(IntTag(), table + corners[corner]); };
  return hn::Sub(hn::Add(at(0), at(3)), hn::Add(at(1), at(2)));
}

HWY_INLINE Choice goes_left(const compute::PlacedHaar& node, const std::int32_t* sums, Reals contrast) {
  const FloatTag reals;
  const auto part = [&](int i) HWY_ATTR { return hn::ConvertTo(reals, box_sum(sums, node.corners[i])); };
  Reals feature =
      hn::MulAdd(part(1), hn::Set(reals, node.weights[1]), hn::Mul(part(0), hn::Set(reals, node.weights[0])));
  if (node.weights[2] != 0) feature = hn::MulAdd(part(2), hn::Set(reals, node.weights[2]), feature);
  return hn::RebindMask(IntTag(), hn::Lt(hn::Mul(feature, contrast), hn::Set(reals, node.threshold)));
}

HWY_INLINE Choice goes_left(const compute::PlacedLbp& node, const std::int32_t* sums, Reals /*contrast*/) {
  Ints cells[3][3];
  Ints above[3];  // The sums of each column of cells, down to the line of corners above.
#pragma GCC unroll 4
  for (int line = 0; line < 4; ++line) {
#pragma GCC unroll 3
    for (int x = 0; x < 3; ++x) {
      const int* corner = node.corners + std::ptrdiff_t{4} * line + x;
      const Ints column =
          hn::Sub(hn::LoadU(IntTag(), sums + corner[1]), hn::LoadU(IntTag(), sums + corner[0]));
      if (line > 0) cells[line - 1][x] = hn::Sub(column, above[x]);
      above[x] = column;
    }
  }
  // The pattern's top three bits choose a word, and the other five shift it.
  const auto pick = [&](int y, int x, Ints clear, Ints set)
                        HWY_ATTR { return hn::IfThenElse(hn::Lt(cells[y][x], cells[1][1]), clear, set); };
  const auto pair = [&](int first) HWY_ATTR {
    return pick(0, 2, all(node.patterns[first]), all(node.patterns[first + 1]));
  };
  Ints word = pick(0, 0, pick(0, 1, pair(0), pair(2)), pick(0, 1, pair(4), pair(6)));
  word = pick(1, 2, hn::ShiftLeft<16>(word), word);
  word = pick(2, 2, hn::ShiftLeft<8>(word), word);
  word = pick(2, 1, hn::ShiftLeft<4>(word), word);
  word = pick(2, 0, hn::ShiftLeft<2>(word), word);
  word = pick(1, 0, hn::ShiftLeft<1>(word), word);
  return hn::Lt(word, hn::Zero(IntTag()));
}

template <typename Node>
HWY_INLINE Ints votes_of_tree(const Node* nodes, int size, const std::int32_t* sums, Reals contrast) {
  Ints votes[Cascade::kMaxTreeNodes];
  for (int i = size - 1; i >= 0; --i) {
    const auto outcome = [&](Cascade::Branch branch)
                             HWY_ATTR { return branch.node != 0 ? votes[branch.node] : all(branch.vote); };
    votes[i] =
        hn::IfThenElse(goes_left(nodes[i], sums, contrast), outcome(nodes[i].left), outcome(nodes[i].right));
  }
  return votes[0];
}

/// A bit for each window that the stage rejects.
template <typename Node>
HWY_INLINE std::uint32_t rejected_by(const Cascade::Stage& stage, const int* roots, const Node* nodes,
                                     const std::int32_t* sums, Reals contrast) {
  Ints votes = hn::Zero(IntTag());
  const Node* node = nodes + roots[stage.first_tree];
  const Node* const end = nodes + roots[stage.end_tree];
  if (end - node == stage.end_tree - stage.first_tree) {
    for (; node != end; ++node) {
      votes = hn::Add(votes, hn::IfThenElse(goes_left(*node, sums, contrast), all(node->left.vote),
                                            all(node->right.vote)));
    }
  } else {
    for (int tree = stage.first_tree; tree < stage.end_tree; ++tree) {
      votes =
          hn::Add(votes, votes_of_tree(nodes + roots[tree], roots[tree + 1] - roots[tree], sums, contrast));
    }
  }
  return bits_of(hn::Lt(votes, all(stage.threshold)));
}

/// A mask of the skipped windows. In a run of first-stage rejects every second window is skipped, which may
/// include the window after the run. Adding a run's first bit carries through the run and into the bit that
/// follows.
HWY_INLINE std::uint32_t skipped_after(std::uint32_t rejected) {
  constexpr std::uint32_t kEven = 0x55555555;
  const std::uint32_t starts = rejected & ~(rejected << 1);
  return (((rejected + (starts & kEven)) ^ rejected) & ~kEven) |
         (((rejected + (starts & ~kEven)) ^ rejected) & kEven);
}

/// compute::contrast_factor for a vector of windows.
HWY_INLINE Reals contrast_of(const WindowScan& scan, int first) {
  const int area = (scan.cascade->window.width - 2) * (scan.cascade->window.height - 2);
  HWY_ALIGN std::int32_t sums[kWindows];
  HWY_ALIGN std::int32_t squares[kWindows];
  HWY_ALIGN float factors[kWindows];
  hn::Store(box_sum(scan.sums + first, scan.inset_corners), IntTag(), sums);
  hn::Store(box_sum(scan.squares + first, scan.inset_corners), IntTag(), squares);
  const hn::ScalableTag<double> wide;
  for (std::size_t i = 0; i < kWindows; i += hn::Lanes(wide)) {
    const auto widened = [&](const std::int32_t* from) HWY_ATTR {
      return hn::PromoteTo(wide, hn::Load(hn::Rebind<std::int32_t, decltype(wide)>(), from + i));
    };
    const auto spread =
        hn::NegMulAdd(widened(sums), widened(sums), hn::Mul(widened(squares), hn::Set(wide, area)));
    const auto factor = hn::IfThenElseZero(hn::Gt(spread, hn::Set(wide, 100. * area * area)),
                                           hn::Div(hn::Set(wide, 1), hn::Sqrt(spread)));
    const hn::Rebind<float, decltype(wide)> narrow;
    hn::Store(hn::DemoteTo(narrow, factor), narrow, factors + i);
  }
  return hn::Load(FloatTag(), factors);
}

template <typename Node>
void scan_with(WindowScan& scan, const Node* nodes, std::vector<int>& hits) {
  const std::span<const Cascade::Stage> stages = scan.cascade->stages;
  const int* roots = scan.cascade->roots.data();
  for (int first = 0; first < scan.count; first += kWindows) {
    std::uint32_t alive = (1U << std::min(kWindows, scan.count - first)) - 1 - (scan.skips_first ? 1 : 0);
    Reals contrast = hn::Zero(FloatTag());
    if (scan.haar != nullptr) {
      contrast = contrast_of(scan, first);
      alive &= bits_of(hn::RebindMask(IntTag(), hn::Gt(contrast, hn::Zero(FloatTag()))));
    }
    scan.skips_first = false;
    for (std::size_t stage = 0; stage < stages.size() && alive != 0; ++stage) {
      std::uint32_t rejected = alive & rejected_by(stages[stage], roots, nodes, scan.sums + first, contrast);
      if (stage == 0) {
        rejected |= skipped_after(rejected);
        scan.skips_first = rejected >> kWindows != 0;
      }
      alive &= ~rejected;
    }
    for (; alive != 0; alive &= alive - 1) hits.push_back(first + std::countr_zero(alive));
  }
}

void scan_row(WindowScan& scan, std::vector<int>& hits) {
  return scan.haar != nullptr ? scan_with(scan, scan.haar, hits) : scan_with(scan, scan.lbp, hits);
}

void make_grey(const std::uint8_t* rgb, std::size_t pixels, std::uint8_t* grey) {
  const hn::Rebind<std::uint8_t, IntTag> bytes;
  std::size_t i = 0;
  for (; i + kWindows <= pixels; i += kWindows) {
    hn::Vec<decltype(bytes)> channels[kRgb];
    hn::LoadInterleaved3(bytes, rgb + i * kRgb, channels[0], channels[1], channels[2]);
    Ints sum = all(1 << 14);
#pragma GCC unroll 3
    for (int c = 0; c < kRgb; ++c)
      sum = hn::Add(sum, hn::Mul(hn::PromoteTo(IntTag(), channels[c]), all(compute::grey_weight(c))));
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<15>(sum)), bytes, grey + i);
  }
  for (; i < pixels; ++i) grey[i] = compute::grey_of(rgb + i * kRgb);
}

void blend_rows(const std::uint8_t* upper, const std::uint8_t* lower, int weight, int count,
                std::uint16_t* out) {
  const hn::ScalableTag<std::uint16_t> wide;
  const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
  const int lanes = static_cast<int>(hn::Lanes(wide));
  const auto weighted = [&](const std::uint8_t* from, int factor) HWY_ATTR {
    return hn::Mul(hn::PromoteTo(wide, hn::LoadU(narrow, from)),
                   hn::Set(wide, static_cast<std::uint16_t>(factor)));
  };
  int i = 0;
  for (; i + lanes <= count; i += lanes)
    hn::StoreU(hn::Add(weighted(upper + i, 256 - weight), weighted(lower + i, weight)), wide, out + i);
  for (; i < count; ++i) out[i] = compute::blend_tap(upper[i], lower[i], weight);
}

}  // namespace cascade

constexpr CascadeKernels kCascadeKernels = {cascade::scan_row, cascade::make_grey, cascade::blend_rows};

}  // namespace mien::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien::cpu {

const CascadeKernels& cascade_kernels(std::int64_t target) {
  return *MIEN_TABLE_FOR(target, kCascadeKernels);
}

}  // namespace mien::cpu
#endif
