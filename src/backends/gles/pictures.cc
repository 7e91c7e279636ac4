#include "backends/gles/pictures.h"

#include "compute/sharpness.h"
#include "compute/subspace.h"

namespace mien::gles {
namespace {

using compute::Address;
using compute::bytes_of;

/// Must match resample.comp.
struct alignas(16) ResampleJob {
  BoundPicture picture;
  int taps = 1;
  Transform source_from_target;
};

struct Resampling {
  std::string_view mode;
  Size size;
  std::vector<Rows> rows;
  std::vector<ResampleJob> jobs;

  void add(const compute::DeviceImage& source, Transform transform, int taps) {
    // GLSL need not have infinities. These positions are all outside the picture.
    constexpr float kFar = 1e9F;
    const auto [xx, xy, x0, yx, yy, y0] = transform;
    if (!(std::abs(xx) + std::abs(xy) + std::abs(x0) + std::abs(yx) + std::abs(yy) + std::abs(y0) < kFar))
      transform = {0, 0, -kFar, 0, 0, -kFar};
    const Point far = {static_cast<float>(size.width), static_cast<float>(size.height)};
    const auto [top, bottom] = std::minmax(
        {transform({-1, -1}).y, transform({far.x, -1}).y, transform({-1, far.y}).y, transform(far).y});
    const auto row = [&](float y) {
      return static_cast<int>(std::clamp(y, 0.F, static_cast<float>(source.size.height - 1)));
    };
    rows.push_back({source, row(top - 1), row(bottom + 2) + 1});
    jobs.push_back({.taps = taps, .source_from_target = transform});
  }

  void run(QueueContext& context, Address target) const {
    const bool is_grey = mode == "GREY";
    const int pixels = size.width * size.height;
    const std::size_t bytes = is_grey ? pixels * sizeof(float) : bytes_of(size);
    const int most = context.gpu.fitting(std::max(bytes, sizeof(ResampleJob)), static_cast<int>(jobs.size()));
    for (std::size_t first = 0; first < jobs.size();) {
      const BoundPictures bound(context.gpu, std::span(rows).subspan(first), most);
      std::vector<ResampleJob> own;
      for (const BoundPicture& picture : bound.pictures)
        own.emplace_back(jobs[first + own.size()]).picture = picture;
      context.gpu.launch(
          {Shader{"resample.comp"}.define(mode),
           std::ssize(own) * (is_grey ? pixels : divide_up(pixels, 4)),
           {bound.range, {target + first * bytes, own.size() * bytes}, context.put(context.jobs, own)},
           {{"size", size}}});
      first += own.size();
    }
  }
};

}  // namespace

BoundPictures::BoundPictures(const Gpu& gpu, std::span<const Rows> jobs, int most) {
  std::size_t low = SIZE_MAX;
  std::size_t high = 0;
  std::size_t count = 0;
  for (const auto& [picture, first, end] : jobs.first(std::min<std::size_t>(jobs.size(), most))) {
    const std::size_t start = std::min(low, picture.pixels.offset + bytes_of({picture.size.width, first}));
    const std::size_t stop = std::max(high, picture.pixels.offset + bytes_of({picture.size.width, end}));
    if (count > 0 &&
        (picture.pixels.block != jobs[0].picture.pixels.block || stop - start > gpu.range_bytes()))
      break;
    low = start;
    high = stop;
    ++count;
  }
  range = {{jobs[0].picture.pixels.block, low}, high - low};
  for (const Rows& job : jobs.first(count))
    pictures.push_back({static_cast<int>(job.picture.pixels.offset - low), job.picture.size});
}

void downsample4(QueueContext& context, const compute::DownsampleJob& job) {
  constexpr int kFactor = compute::DownsampleJob::kFactor;
  const auto [width, height] = job.source.size;
  const Size whole = job.target_size();
  in_runs(
      whole.height, context.gpu.fitting(bytes_of({width, kFactor}), whole.height),
      [&, width = width, height = height](int first, int count) {
        const compute::DeviceImage band = {job.source.pixels + bytes_of({width, first * kFactor}),
                                           {width, std::min(count * kFactor, height - first * kFactor)}};
        Resampling{"SHRINK", {whole.width, count}, {{band, 0, band.size.height}}, {{.taps = kFactor}}}.run(
            context, job.target + bytes_of({whole.width, first}));
      });
}

void crop(QueueContext& context, std::span<const compute::CropJob> jobs, Size size, Address target) {
  Resampling all = {"CUT", size};
  for (const compute::CropJob& job : jobs)
    all.add(job.source, {.x0 = static_cast<float>(job.left), .y0 = static_cast<float>(job.top)}, 1);
  all.run(context, target);
}

void warp(QueueContext& context, std::span<const compute::WarpJob> jobs, Size size, Address target) {
  Resampling all = {"WARP", size};
  for (const compute::WarpJob& job : jobs) all.add(job.source, job.source_from_target, job.samples());
  all.run(context, target);
}

void sample(QueueContext& context, std::span<const compute::WarpJob> jobs, Size size, Address faces) {
  Resampling all = {"GREY", size};
  for (const compute::WarpJob& job : jobs)
    all.add(job.source, job.source_from_target, compute::taps_of(job.source_from_target));
  all.run(context, faces);
}

std::vector<float> measure_sharpness(QueueContext& context, Address crops, int count, Size size) {
  using Sums = compute::SharpnessSums;
  using Row = std::array<std::uint32_t, 4>;
  const Size cells = Sums::cells_of(size);
  std::vector<float> values;
  in_runs(count, context.gpu.fitting(bytes_of(size), count), [&](int first, int own) {
    const int rows = own * cells.height;
    const Range results = context.reserve(context.results, rows * sizeof(Row));
    context.gpu.launch(
        {{"sharpness.comp"},
         rows,
         {Range{crops + first * bytes_of(size), own * bytes_of(size)}, results},
         {{"size", size}, {"cells", cells}, {"corner", Sums::margins_of(size)}, {"noise", Sums::kNoise}}});
    Sums sums;
    int added = 0;
    for (const auto& [value, squares, detail, busy] : context.get<Row>(results.start, rows)) {
      sums = {sums.values + value, sums.squares + squares, sums.detail + detail,
              sums.busy_cells + static_cast<int>(busy)};
      if (++added % cells.height == 0)
        values.push_back(std::exchange(sums, {}).sharpness(cells.width * cells.height));
    }
  });
  return values;
}

}  // namespace mien::gles
