// Sizes are rounded where and how OpenCV rounds them, half to even and often in float, so that the boxes
// agree.

#include "detect/cascade_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mien::detect {
namespace {

constexpr double kGroupTolerance = 0.2;

int rounded(double value) { return static_cast<int>(std::lrint(value)); }
int scaled(int length, float scale) { return rounded(static_cast<float>(length) * scale); }

struct Pyramid {
  std::vector<compute::CascadeLevel> levels;
  std::vector<float> scales;
};

void add_levels(int index, Size picture, Size window, const SearchRange& range, Pyramid& pyramid) {
  int stripes = 0;
  for (double factor = 1;; factor *= range.scale_step) {
    const Size covered = {rounded(window.width * factor), rounded(window.height * factor)};
    const int side = std::max(covered.width, covered.height);
    if (covered.width > picture.width || covered.height > picture.height || side > range.largest) return;
    const auto scale = static_cast<float>(factor);
    const Size size = {rounded(static_cast<float>(picture.width) / scale),
                       rounded(static_cast<float>(picture.height) / scale)};
    const Size positions = {size.width + 1 - window.width, size.height + 1 - window.height};
    if (side < range.smallest || positions.width <= 0 || positions.height <= 0) continue;

    // OpenCV splits the rows into stripes, one for every 32 columns of its first level, and may skip the last
    // row.
    const int step = scale >= 2 ? 1 : 2;
    if (stripes == 0) stripes = divide_up(positions.width, 32);
    const int rows = std::min(divide_up(positions.height, step),
                              std::max(round_up(positions.height / step, stripes), stripes));
    pyramid.levels.push_back({index, size, step, divide_up(positions.width, step), rows});
    pyramid.scales.push_back(scale);
  }
}

double tolerance(int width, int height) { return kGroupTolerance * (width + height) / 2; }

bool are_alike(const Cluster& a, const Cluster& b) {
  const int largest_gap =
      std::max({std::abs(a.x - b.x), std::abs(a.y - b.y), std::abs(a.x + a.width - b.x - b.width),
                std::abs(a.y + a.height - b.y - b.height)});
  return largest_gap <= tolerance(std::min(a.width, b.width), std::min(a.height, b.height));
}

/// For each window, the index of its group's representative. The windows must be sorted by x.
std::vector<std::size_t> find_groups(const std::vector<Cluster>& windows) {
  std::vector<std::size_t> parents(windows.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t index) {
    while (parents[index] != index) index = parents[index] = parents[parents[index]];
    return index;
  };
  for (std::size_t a = 0; a < windows.size(); ++a) {
    const double last_x = windows[a].x + tolerance(windows[a].width, windows[a].height);
    for (std::size_t b = a + 1; b < windows.size() && windows[b].x <= last_x; ++b) {
      if (are_alike(windows[a], windows[b])) parents[root_of(b)] = root_of(a);
    }
  }
  for (std::size_t index = 0; index < windows.size(); ++index) parents[index] = root_of(index);
  return parents;
}

bool is_overruled(const Cluster& inner, const Cluster& outer) {
  const int across = rounded(outer.width * kGroupTolerance);
  const int down = rounded(outer.height * kGroupTolerance);
  return &inner != &outer && (outer.members > std::max(3, inner.members) || inner.members < 3) &&
         inner.x >= outer.x - across && inner.x + inner.width <= outer.x + outer.width + across &&
         inner.y >= outer.y - down && inner.y + inner.height <= outer.y + outer.height + down;
}

}  // namespace

std::vector<std::vector<Cluster>> CascadeSearch::find_windows(compute::Workspace& workspace,
                                                              std::span<const compute::DeviceImage> pictures,
                                                              const SearchRange& range) const {
  Pyramid pyramid;
  for (int index = 0; index < std::ssize(pictures); ++index)
    add_levels(index, pictures[index].size, window_, range, pyramid);
  std::vector<std::vector<Cluster>> windows(pictures.size());
  for (const compute::CascadeHit& hit :
       scanner_->scan(*workspace.queue, workspace.pyramid, pictures, pyramid.levels)) {
    const compute::CascadeLevel& level = pyramid.levels[hit.level];
    const float scale = pyramid.scales[hit.level];
    windows[level.picture].push_back({scaled(hit.column * level.step, scale),
                                      scaled(hit.row * level.step, scale), scaled(window_.width, scale),
                                      scaled(window_.height, scale)});
  }
  return windows;
}

std::vector<Cluster> group_windows(std::vector<Cluster> windows, int min_neighbors) {
  if (min_neighbors == 0) return windows;
  std::ranges::stable_sort(windows, {}, &Cluster::x);
  const std::vector<std::size_t> groups = find_groups(windows);
  struct Total {
    double x, y, width, height;
    int members;
  };
  std::vector<Total> totals(windows.size());
  for (std::size_t index = 0; index < windows.size(); ++index) {
    const Cluster& window = windows[index];
    Total& total = totals[groups[index]];
    total = {total.x + window.x, total.y + window.y, total.width + window.width, total.height + window.height,
             total.members + 1};
  }
  std::vector<Cluster> means;
  for (const Total& total : totals) {
    if (total.members <= min_neighbors) continue;
    const auto mean = [&](double sum) {
      return rounded(static_cast<float>(sum) * (1 / static_cast<float>(total.members)));
    };
    means.push_back({mean(total.x), mean(total.y), mean(total.width), mean(total.height), total.members});
  }
  std::vector<Cluster> kept;
  std::ranges::copy_if(means, std::back_inserter(kept), [&](const Cluster& inner) {
    return std::ranges::none_of(means, [&](const Cluster& outer) { return is_overruled(inner, outer); });
  });
  return kept;
}

}  // namespace mien::detect
