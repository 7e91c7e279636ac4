#include "backends/gles/cascade.h"

#include "backends/gles/pictures.h"
#include "backends/gles/queue.h"
#include "base/error.h"

namespace mien::gles {
namespace {

using compute::CascadeHit;
using compute::CascadeLevel;

constexpr Size kTile = {128, 64};  // The area in which a tile's windows start.
constexpr int kVerdictsInAWord = 16;

/// Must match cascade_tiles.glsl.
struct Tile {
  BoundPicture picture;
  int stride = 0;
  int column_taps = 0;
  int row_taps = 0;
  Size size;
  Size windows;
  int first_verdict = 0;
  int verdict_pitch = 0;
};

/// Each row ends with a dummy verdict, so that a run of rejects never continues into the next row.
int verdict_pitch(const CascadeLevel& level) { return level.columns + 1; }

/// Some levels cut into tiles.
struct Tiling {
  std::vector<Tile> tiles;
  std::vector<Rows> rows;                 // For each tile.
  std::vector<std::array<int, 2>> taps;   // Computed on the host, since GLSL ES has no doubles.
  std::vector<int> first_verdicts = {0};  // For each level, and then the end.

  int add_taps(int inputs, int outputs) {
    for (int position = 0; position < outputs; ++position) {
      const compute::ResizeTap tap = compute::resize_tap(position, inputs, outputs);
      taps.push_back({tap.first, tap.weight});
    }
    return static_cast<int>(taps.size()) - outputs;
  }

  void add(const CascadeLevel& level, const compute::DeviceImage& picture, Size window) {
    const int column_taps = add_taps(picture.size.width, level.size.width);
    const int row_taps = add_taps(picture.size.height, level.size.height);
    const int step = level.step;
    const int pitch = verdict_pitch(level);
    in_runs(level.rows, kTile.height / step, [&](int row, int down) {
      in_runs(level.columns, kTile.width / step, [&](int column, int across) {
        const Tile& tile =
            tiles.emplace_back(Tile{{},
                                    step,
                                    column_taps + column * step,
                                    row_taps + row * step,
                                    {(across - 1) * step + window.width, (down - 1) * step + window.height},
                                    {across, down},
                                    first_verdicts.back() + row * pitch + column,
                                    pitch});
        rows.push_back({picture, taps[tile.row_taps][0],
                        std::min(taps[tile.row_taps + tile.size.height - 1][0] + 2, picture.size.height)});
      });
    });
    first_verdicts.push_back(first_verdicts.back() + level.rows * pitch);
  }
};

Shader cascade_shader(const char* file) {
  return Shader{file}
      .define("kTile", kTile.width, kTile.height)
      .define("kRejectedAtOnce", "1u")
      .define("kPassed", "2u");
}

class Scanner final : public compute::CascadeScanner {
 public:
  Scanner(const compute::Cascade& cascade, Gpu& gpu)
      : window_(cascade.window),
        is_lbp_(cascade.is_lbp),
        planes_(cascade.is_lbp       ? 1
                : cascade.has_tilted ? 3
                                     : 2),
        pitch_(round_up(kTile.width + window_.width, 2)),
        plane_(pitch_ * (kTile.height + window_.height)),
        loops_(std::ssize(cascade.nodes) + 2 * std::ssize(cascade.stages)) {
    std::vector<std::array<int, 4>> table;
    for (const compute::Cascade::Stage& stage : cascade.stages)
      table.push_back({stage.first_tree, stage.end_tree, stage.threshold});
    const int first_root = static_cast<int>(table.size());
    for (const int root : cascade.roots) table.push_back({root});
    const int first_node = static_cast<int>(table.size());
    const auto add = [&](const auto& nodes) {
      const std::span bytes = std::as_bytes(std::span(nodes));
      table.resize(first_node + bytes.size() / sizeof(table[0]));
      std::ranges::copy(bytes, std::as_writable_bytes(std::span(table).subspan(first_node)).begin());
    };
    const compute::IntegralLayout layout = {1, pitch_ / 2, 2 * plane_};
    is_lbp_ ? add(place_lbp(cascade, layout)) : add(place_haar(cascade, layout));
    buffer_ = gpu.store(table);
    table_ = {{buffer_.get()}, table.size() * sizeof(table[0])};
    uniforms_ = {{"pitch", pitch_},         {"plane", plane_},      {"planes", planes_},
                 {"window", window_},       {"stages", first_root}, {"first_root", first_root},
                 {"first_node", first_node}};
  }

  std::vector<CascadeHit> scan(compute::Queue& queue, compute::Scratch& scratch,
                               std::span<const compute::DeviceImage> pictures,
                               std::span<const CascadeLevel> levels) const override {
    QueueContext& context = context_of(queue);
    const auto most_verdicts = static_cast<std::int64_t>(context.gpu.range_bytes());
    std::vector<CascadeHit> hits;
    for (std::size_t first = 0, end = 0; first < levels.size(); first = end) {
      Tiling tiling;
      do {
        tiling.add(levels[end], pictures[levels[end].picture], window_);
      } while (++end < levels.size() && tiling.first_verdicts.back() < most_verdicts / 2 &&
               2 * tiling.taps.size() * sizeof(tiling.taps[0]) < context.gpu.range_bytes());
      for (const int verdict : find_hits(context, scratch, tiling)) {
        const auto start = std::ranges::upper_bound(tiling.first_verdicts, verdict) - 1;
        const auto level = static_cast<int>(first + (start - tiling.first_verdicts.begin()));
        const auto [row, column] = std::div(verdict - *start, verdict_pitch(levels[level]));
        hits.push_back({level, row, column});
      }
    }
    std::ranges::sort(hits);
    return hits;
  }

 private:
  std::vector<int> find_hits(QueueContext& context, compute::Scratch& scratch, const Tiling& tiling) const {
    constexpr int kUsualHits = 16'384;
    constexpr int kMostTiles = 512;
    if (tiling.tiles.empty()) return {};
    const int words = divide_up(tiling.first_verdicts.back(), kVerdictsInAWord);
    const Range verdicts = context.reserve(scratch, words * sizeof(std::uint32_t));
    const Range taps = context.put(context.results, tiling.taps);
    context.gpu.launch(clear_launch(verdicts));
    const int most = context.gpu.fitting(tile_bytes(), kMostTiles);
    for (std::size_t first = 0; first < tiling.tiles.size();) {
      const BoundPictures bound(context.gpu, std::span(tiling.rows).subspan(first), most);
      std::vector<Tile> tiles;
      for (const BoundPicture& picture : bound.pictures)
        tiles.emplace_back(tiling.tiles[first++]).picture = picture;
      scan_tiles(context, bound.range, tiles, taps, verdicts);
    }
    return context.gather<int>(kUsualHits, [&](const Range& list, int capacity) {
      context.gpu.launch(
          {cascade_shader("cascade_hits.comp"), words, {verdicts, list}, {{"capacity", capacity}}});
    });
  }

  void scan_tiles(QueueContext& context, const Range& pictures, const std::vector<Tile>& tiles,
                  const Range& taps, const Range& verdicts) const {
    const Range list = context.put(context.jobs, tiles);
    const Range integrals = context.reserve(context.arena, tiles.size() * tile_bytes());
    std::vector<Launch> launches;
    const auto integrate = [&](std::string_view pass, int lines) {
      launches.push_back({Shader{"cascade_integrals.comp"}.define(pass).define(
                              "kGreyWeights", fmt::format("uvec3({}, {}, {})", compute::grey_weight(0),
                                                          compute::grey_weight(1), compute::grey_weight(2))),
                          std::ssize(tiles) * lines,
                          {pictures, list, integrals, taps},
                          uniforms_});
      launches.back().uniforms.emplace_back("lines", lines);
    };
    const int rows = plane_ / pitch_;
    integrate("COLUMNS", pitch_);
    integrate("ROWS", rows);
    if (planes_ == 3) {
      integrate("RIGHT", pitch_ + rows);
      integrate("LEFT", pitch_ + rows);
    }
    launches.push_back({cascade_shader("cascade_scan.comp").define(is_lbp_ ? "LBP" : "HAAR"),
                        std::ssize(tiles) * kTile.width * kTile.height,
                        {table_, list, integrals, verdicts},
                        uniforms_,
                        loops_});
    context.gpu.launch(launches);
  }

  std::size_t tile_bytes() const { return sizeof(std::uint32_t) * planes_ * plane_; }

  Size window_;
  bool is_lbp_;
  int planes_;
  int pitch_;
  int plane_;
  std::int64_t loops_;
  compute::Buffer buffer_;
  Range table_;
  std::vector<Uniform> uniforms_;
};

}  // namespace

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(const compute::Cascade& cascade, Gpu& gpu) {
  return std::make_unique<Scanner>(cascade, gpu);
}

}  // namespace mien::gles
