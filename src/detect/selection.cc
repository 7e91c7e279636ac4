#include "detect/selection.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace mien::detect {
namespace {

constexpr float kLarge = 256;  // Pixels; a network places a larger face poorly.

constexpr float kSureScore = 0.8F;

/// A downsampled level is responsible for the faces that the previous level could have missed or cut off. On
/// smaller faces it is wrong more often than right, unless its score is high. The same holds for any level on
/// a face that is too large for it.
bool is_outside_size_range(const Proposal& proposal) {
  constexpr float kOwnSize = 36;
  const bool is_own = (proposal.level == 0 || proposal.seen_size >= kOwnSize) &&
                      (proposal.on_last_level || proposal.seen_size <= kLarge);
  return !is_own && proposal.face.score < kSureScore;
}

/// The score, minus a penalty for a face that was too small or too large at its level to be located well.
/// When two levels find one face, the one where its size suits the network wins.
float adjusted_score(const Proposal& proposal) {
  constexpr float kSmall = 64;

  constexpr float kPerOctave = 0.2F;
  const float too_small = proposal.level > 0 ? std::log2(kSmall / proposal.seen_size) : 0;
  const float too_large = std::log2(proposal.seen_size / kLarge);
  return proposal.face.score - kPerOctave * std::max({0.F, too_small, too_large});
}

bool is_duplicate(const Proposal& weaker, const Proposal& stronger) {
  constexpr float kMaxOverlap = 0.3F;
  const Box& box = weaker.face.box;
  if (intersection_over_union(box, stronger.face.box) > kMaxOverlap) return true;
  // Part of a face that is too large for a level can look like a face there.
  constexpr float kInside = 0.5F;

  const bool tilted = weaker.face.score < kSureScore || weaker.seen_size > kLarge;
  return weaker.level < stronger.level && tilted &&
         overlap_area(box, stronger.face.box) > kInside * area(box);
}

/// Only boxes that share a cell of this grid need comparing.
std::vector<std::pair<int, int>> cells_under(const Box& box) {
  constexpr float kCell = 256;
  constexpr float kLastCell = 63;
  const auto cell = [&](float position) {
    return static_cast<int>(std::clamp(position / kCell, 0.F, kLastCell));
  };
  std::vector<std::pair<int, int>> cells;
  for (int y = cell(box.y); y <= cell(box.y + box.height); ++y) {
    for (int x = cell(box.x); x <= cell(box.x + box.width); ++x) cells.emplace_back(x, y);
  }
  return cells;
}

std::vector<Face> first_of_each_cluster(std::vector<Proposal> proposals) {
  std::vector<Proposal*> kept;
  std::map<std::pair<int, int>, std::vector<const Proposal*>> kept_in_cell;
  for (Proposal& proposal : proposals) {
    const std::vector<std::pair<int, int>> cells = cells_under(proposal.face.box);
    const auto covers = [&](const Proposal* stronger) { return is_duplicate(proposal, *stronger); };
    if (std::ranges::any_of(cells,
                            [&](auto cell) { return std::ranges::any_of(kept_in_cell[cell], covers); }))
      continue;
    kept.push_back(&proposal);
    for (const auto& cell : cells) kept_in_cell[cell].push_back(&proposal);
  }
  std::vector<Face> faces;
  faces.reserve(kept.size());
  for (Proposal* proposal : kept) faces.push_back(std::move(proposal->face));
  std::ranges::stable_sort(faces, std::greater(), &Face::score);
  return faces;
}

}  // namespace

std::vector<Face> suppress_overlaps(std::vector<Proposal> proposals) {
  std::erase_if(proposals, is_outside_size_range);
  std::ranges::stable_sort(proposals, std::greater(), adjusted_score);
  return first_of_each_cluster(std::move(proposals));
}

std::vector<Face> strongest_of_each_cluster(std::vector<Proposal> proposals) {
  std::ranges::stable_sort(proposals, std::greater(), [](const Proposal& each) { return each.face.score; });
  return first_of_each_cluster(std::move(proposals));
}

Dominance find_dominant(std::span<const Face> faces, Size picture) {
  // At this fraction of the picture from its centre, a face's size is weighted by 1/e.
  constexpr float kFalloff = 0.3F;
  constexpr float kTie = 0.92F;
  const auto dominance = [&](const Face& face) {
    const float dx = centre(face.box).x / static_cast<float>(picture.width) - 0.5F;
    const float dy = centre(face.box).y / static_cast<float>(picture.height) - 0.5F;
    return std::sqrt(area(face.box)) * std::exp(-(dx * dx + dy * dy) / (kFalloff * kFalloff));
  };
  const auto best = std::ranges::max_element(faces, {}, dominance);
  const auto rivals = std::ranges::count_if(
      faces, [&](const Face& face) { return dominance(face) >= kTie * dominance(*best); });
  return {static_cast<std::size_t>(best - faces.begin()), rivals > 1};
}

}  // namespace mien::detect
