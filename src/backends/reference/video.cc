// The condensation algorithm: move the particles, weigh them by their histograms, average and resample them.

#include "backends/reference/video.h"

namespace mien::reference {
namespace {

namespace patch = compute::patch;
using compute::FilterJob;
using compute::FilterSettings;
using compute::FilterState;
using compute::kBins;
using compute::Particle;

/// Moves, weighs and resamples the particles. Returns their weighted mean.
Particle advance(FilterState& state, const FilterJob& job, const FilterSettings& settings,
                 const patch::View& view, const Histograms& histograms) {
  const int count = settings.particles;
  std::vector<Particle> candidates(count);
  std::vector<float> similarities(count);
  for (int i = 0; i < count; ++i) {
    candidates[i] = moved(state.particles[i], i, job, settings);
    view.confine(candidates[i]);
    similarities[i] =
        histograms.similarity(view.window_of(candidates[i], settings.cells_across()), state, settings);
  }

  const float best = std::ranges::max(similarities);
  std::vector<int> sums(count);
  std::array<double, 5> weighted{};
  int total = 0;
  for (int i = 0; i < count; ++i) {
    const int weight = weight_of(similarities[i], best, settings);
    sums[i] = total += weight;
    const auto& [centre, move, width] = candidates[i];
    const std::array parts = {centre.x, centre.y, move.x, move.y, width};
    for (std::size_t part = 0; part < parts.size(); ++part) weighted[part] += 1. * weight * parts[part];
  }
  for (int i = 0; i < count; ++i) state.particles[i] = candidates[parent_of(i, sums.data(), count, job)];
  const auto mean = [&](int part) { return static_cast<float>(weighted[part] / total); };
  return {{mean(0), mean(1)}, {mean(2), mean(3)}, mean(4)};
}

}  // namespace

void Histograms::sample_grey(const compute::DeviceFrame& frame, const patch::View& view) {
  // Local copies, so the compiler knows that no store aliases them.
  const compute::DeviceFrame own_frame = frame;
  const patch::View own_view = view;
  for (int y = 0; y < patch::kGreySide; ++y) {
    for (int x = 0; x < patch::kGreySide; ++x)
      grey_[y * patch::kGreySide + x] = own_view.grey(own_frame, x - 1, y - 1);
  }
}

void Histograms::look(const compute::DeviceFrame& frame, const patch::View& view, bool plain) {
  sample_grey(frame, view);
  votes_.clear();
  for (int y = 0; y < patch::kSide; ++y) {
    for (int x = 0; x < patch::kSide; ++x) {
      Bins& bins = votes_.emplace_back();
      patch::vote(grey_at(x, y), view.hue(frame, x, y), plain,
                  [&](int bin, int votes) { bins[bin] += static_cast<float>(votes); });
    }
  }
}

Histograms::Bins Histograms::votes_in(int left, int top, int right, int bottom) const {
  Bins sums{};
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x)
      std::ranges::transform(sums, votes_[y * patch::kSide + x], sums.begin(), std::plus());
  }
  return sums;
}

Histograms::Cells Histograms::shares_in(const patch::Window& window, const FilterSettings& settings) const {
  const int across = settings.cells_across();
  const auto& [xs, ys] = window.edges;
  Cells cells{};
  std::array<float, 3> totals{};
  for (int cell = 0; cell < across * across; ++cell) {
    cells[cell] =
        votes_in(xs[cell % across], ys[cell / across], xs[cell % across + 1], ys[cell / across + 1]);
    for (int bin = 0; bin < kBins; ++bin)
      totals[compute::kind_of(bin, settings.plain)] += cells[cell][bin] +=
          patch::floor_of(bin, settings.plain);
  }
  for (Bins& bins : cells) {
    for (int bin = 0; bin < kBins; ++bin) bins[bin] /= totals[compute::kind_of(bin, settings.plain)];
  }
  return cells;
}

float Histograms::similarity(const patch::Window& window, const FilterState& state,
                             const FilterSettings& settings) const {
  const Cells shares = shares_in(window, settings);
  double sum = 0;
  for (int cell = 0; cell < compute::kCells; ++cell) {
    for (int bin = 0; bin < kBins; ++bin)
      sum += share_of(compute::kind_of(bin, settings.plain), settings) * std::sqrt(shares[cell][bin]) *
             state.roots[cell][bin];
  }
  return static_cast<float>(sum);
}

compute::Estimate run_filter(const compute::DeviceFrame& frame, const FilterJob& job,
                             const FilterSettings& settings, Histograms& histograms) {
  FilterState& state = *job.state.as<FilterState>();
  const patch::View view(job.box, frame.format.size);
  histograms.look(frame, view, settings.plain);
  const bool starts = job.kind == FilterJob::Kind::kStart;
  Particle result = {centre(job.box), {}, job.box.width};
  if (job.kind == FilterJob::Kind::kAdvance) {
    result = advance(state, job, settings, view, histograms);
  } else {
    for (Particle& particle : std::span(state.particles, settings.particles))
      particle = {result.centre, starts ? Point() : particle.move, result.width};
  }

  const patch::Window window = view.window_of(result, settings.cells_across());
  const float similarity = starts ? 1 : histograms.similarity(window, state, settings);
  if (starts || similarity >= job.least_similarity) {
    const Histograms::Cells shares = histograms.shares_in(window, settings);
    for (int cell = 0; cell < compute::kCells; ++cell) {
      for (int bin = 0; bin < kBins; ++bin) {
        float& root = state.roots[cell][bin];
        root = starts ? std::sqrt(shares[cell][bin])
                      : compute::adapted_root(root, shares[cell][bin], job.adaptation);
      }
    }
  }
  return {view.box_of(result), result.move, similarity};
}

void convert_rows(const compute::DeviceFrame& frame, int begin, int end, std::uint8_t* picture) {
  const FrameFormat format = frame.format;
  const ColourMatrix matrix(format);
  for (std::size_t y = begin; y < static_cast<std::size_t>(end); ++y) {
    const std::uint8_t* greys = frame.plane(0) + y * format.size.width;
    const std::size_t colours = (y >> format.shift_y) * format.plane_size(1).width;
    const std::uint8_t* blues = frame.plane(1) + colours;
    const std::uint8_t* reds = frame.plane(2) + colours;
    std::uint8_t* rgb = picture + y * format.size.width * kRgb;
    for (int x = 0; x < format.size.width; ++x, rgb += kRgb)
      matrix.convert(greys[x], blues[x >> format.shift_x], reds[x >> format.shift_x], rgb);
  }
}

compute::LumaGrid sample_luma(const compute::DeviceFrame& frame) {
  compute::LumaGrid grid;
  for (int point = 0; point < std::ssize(grid); ++point) grid[point] = grid_luma(frame, point);
  return grid;
}

void Video::to_rgb(const compute::DeviceFrame& frame, compute::Address picture) {
  convert_rows(frame, 0, frame.format.size.height, picture.as<std::uint8_t>());
}

std::vector<compute::Estimate> Video::filter(const compute::DeviceFrame& frame,
                                             std::span<const FilterJob> jobs,
                                             const FilterSettings& settings) {
  Histograms histograms;
  std::vector<compute::Estimate> estimates;
  for (const FilterJob& job : jobs) estimates.push_back(run_filter(frame, job, settings, histograms));
  return estimates;
}

}  // namespace mien::reference
