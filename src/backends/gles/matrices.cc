#include "backends/gles/matrices.h"

namespace mien::gles {
namespace {

using compute::Matrix;
using compute::Metric;
using compute::Neighbor;

constexpr int kLefts = 16;
constexpr int kRights = 64;
constexpr int kSegment = 1024;

void change_rows(Gpu& gpu, std::string_view change, const Matrix& rows, const Range& mean = {}) {
  in_runs(rows.count, gpu.fitting(rows.dimensions * sizeof(float), rows.count), [&](int first, int count) {
    gpu.launch({Shader{"rows.comp"}.define(change),
                std::int64_t{count} * kGroup,
                {range_of(rows_of(rows, first, first + count)), mean},
                {{"dimensions", rows.dimensions}},
                2 * rows.dimensions / kGroup});
  });
}

/// Some neighbouring columns of a matrix.
struct Columns {
  Matrix whole;
  int first = 0;

  Range rows(int first_row, int count, int width) const {
    const Range all = range_of(rows_of(whole, first_row, first_row + count));
    return {all.start + first * sizeof(float), all.bytes - (whole.dimensions - width) * sizeof(float)};
  }
};

/// Writes [lefts][rights]. It uses as many columns of `lefts` as `rights` has.
void compare_rows(Gpu& gpu, Metric metric, const Columns& lefts, const Matrix& rights, float gain,
                  const Columns& results) {
  Shader shader = {"products.comp"};
  shader.define("kLefts", kLefts).define("kRights", kRights);
  if (metric != Metric::kDot) shader.define(metric == Metric::kL1 ? "L1" : "L2");
  const int depth = rights.dimensions;
  const std::size_t widest = std::max(lefts.whole.dimensions, results.whole.dimensions) * sizeof(float);
  in_runs(lefts.whole.count, gpu.fitting(widest, lefts.whole.count), [&](int left, int left_count) {
    in_runs(rights.count, gpu.fitting(depth * sizeof(float), rights.count), [&](int right, int right_count) {
      gpu.launch({shader,
                  std::int64_t{kGroup} * divide_up(left_count, kLefts) * divide_up(right_count, kRights),
                  {lefts.rows(left, left_count, depth), range_of(rows_of(rights, right, right + right_count)),
                   Columns{results.whole, results.first + right}.rows(left, left_count, right_count)},
                  {{"counts", std::array{left_count, right_count}},
                   {"pitches", std::array{lefts.whole.dimensions, depth, results.whole.dimensions}},
                   {"dimensions", depth},
                   {"gain", gain}},
                  3 * std::int64_t{depth}});
    });
  });
}

/// Adds the nearest `k` of each segment of `rows` to each query's list. `first_row` is the index of the first
/// of `rows` in the whole matrix.
void search_segments(QueueContext& context, Metric metric, const Matrix& rows, int first_row,
                     const Matrix& queries, int k, std::span<std::vector<Neighbor>> lists) {
  const int segments = divide_up(rows.count, kSegment);
  const int wanted = std::min(k, kSegment);
  const std::size_t slots = std::size_t{1} * queries.count * segments * wanted;
  const Range scores = context.reserve(context.arena, sizeof(float) * queries.count * rows.count);
  const Range picks = context.reserve(context.results, slots * sizeof(Neighbor));
  compare_rows(context.gpu, metric, {queries}, rows, 1, {{scores.start, queries.count, rows.count}});
  context.gpu.launch({Shader{"nearest.comp"}.define("kSegment", kSegment),
                      std::int64_t{kGroup} * queries.count * segments,
                      {scores, picks},
                      {{"rows", rows.count}, {"wanted", wanted}}});
  const std::vector<Neighbor> found = context.get<Neighbor>(picks.start, slots);
  const int filled = (segments - 1) * wanted + std::min(wanted, rows.count - (segments - 1) * kSegment);
  for (std::size_t query = 0; query < lists.size(); ++query) {
    for (const Neighbor& pick : std::span(found).subspan(query * segments * wanted, filled))
      lists[query].push_back(
          {first_row + pick.row, std::isnan(pick.similarity) ? -INFINITY : pick.similarity});
  }
}

}  // namespace

void minmax_normalise(Gpu& gpu, const Matrix& rows) { change_rows(gpu, "STRETCH", rows); }

void normalise(Gpu& gpu, const Matrix& rows) { change_rows(gpu, "NORMALISE", rows); }

void subtract(Gpu& gpu, const Matrix& rows, compute::Address mean) {
  change_rows(gpu, "SUBTRACT", rows, range_of({mean, 1, rows.dimensions}));
}

void project(Gpu& gpu, const Matrix& rows, const Matrix& basis, float gain, compute::Address weights) {
  const int parts = rows.dimensions / basis.dimensions;
  const int group = basis.count / parts;
  for (int part = 0; part < parts; ++part) {
    compare_rows(gpu, Metric::kDot, {rows, part * basis.dimensions},
                 rows_of(basis, part * group, (part + 1) * group), gain,
                 {{weights, rows.count, basis.count}, part * group});
  }
}

std::vector<Neighbor> search(QueueContext& context, const Matrix& rows, const Matrix& queries, int k,
                             Metric metric) {
  constexpr int kMostQueries = 256;
  constexpr int kMostScores = 16 << 20;
  std::vector<Neighbor> nearest;
  if (k == 0) return nearest;
  const int most_queries = context.gpu.fitting(kSegment * sizeof(Neighbor), kMostQueries);
  in_runs(queries.count, most_queries, [&](int query, int count) {
    std::vector<std::vector<Neighbor>> lists(count);
    const int most_segments =
        context.gpu.fitting(sizeof(Neighbor) * kSegment * count, kMostScores / kSegment / count);
    in_runs(rows.count, most_segments * kSegment, [&](int row, int row_count) {
      search_segments(context, metric, rows_of(rows, row, row + row_count), row,
                      rows_of(queries, query, query + count), k, lists);
      for (std::vector<Neighbor>& list : lists) {
        const auto kept = list.begin() + std::min<std::ptrdiff_t>(k, std::ssize(list));
        std::partial_sort(list.begin(), kept, list.end(), compute::is_nearer);
        list.erase(kept, list.end());
      }
    });
    for (const std::vector<Neighbor>& list : lists) nearest.insert(nearest.end(), list.begin(), list.end());
  });
  return nearest;
}

}  // namespace mien::gles
