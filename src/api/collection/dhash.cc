#include "api/collection/dhash.h"

namespace mien::collection {
namespace {

constexpr Size kHashGrid = {9, 8};
using HashCells = std::array<std::array<Colour, kHashGrid.width>, kHashGrid.height>;

Transform picture_from_grid(Size picture) {
  const float across = static_cast<float>(picture.width) / kHashGrid.width;
  const float down = static_cast<float>(picture.height) / kHashGrid.height;
  return {across, 0, (across - 1) / 2, 0, down, (down - 1) / 2};
}

std::int64_t bits_of(const HashCells& cells) {
  std::uint64_t bits = 0;
  for (const auto& row : cells) {
    for (int x = 1; x < kHashGrid.width; ++x) bits = 2 * bits + (row[x - 1][1] > row[x][1] ? 1 : 0);
  }
  return static_cast<std::int64_t>(bits);
}

}  // namespace

void compute_dhashes(const compute::Device& /*device*/, compute::Workspace& workspace,
                     std::span<engine::Item> items) {
  std::vector<engine::Item*> whole;
  std::vector<compute::WarpJob> jobs;
  for (engine::Item& item : items) {
    if (!item.photo.error.empty() || item.partial) continue;
    whole.push_back(&item);
    jobs.push_back({item.picture, picture_from_grid(item.picture.size)});
  }
  if (jobs.empty()) return;
  std::vector<HashCells> grids(jobs.size());
  const std::span bytes = std::as_writable_bytes(std::span(grids));
  const compute::Address room = workspace.inputs.reserve(*workspace.queue, bytes.size());
  workspace.warp(jobs, kHashGrid, room);
  workspace.queue->download(room, bytes);
  for (std::size_t i = 0; i < whole.size(); ++i) whole[i]->result = bits_of(grids[i]);
}

// On a plain backdrop the grain decides the bits. So this reads the very pixels that a warp of the whole
// picture would, and not the quarter's.
std::int64_t dhash_of(PartialImage& picture) {
  const compute::WarpJob job = {{}, picture_from_grid(picture.size())};
  const auto add_sample = [&](Point at, float(&sums)[kRgb]) {
    const ImageRegion& region =
        picture.read(source_rect({0, 0, 1, 1}, {0, 0, at.x, 0, 0, at.y}, picture.size(), 0.5F));
    compute::add_bilinear(
        {compute::host_address(region.image.row(0)), region.place.size()},
        {at.x - static_cast<float>(region.place.left), at.y - static_cast<float>(region.place.top)}, sums);
  };
  HashCells cells;
  for (int y = 0; y < kHashGrid.height; ++y) {
    for (int x = 0; x < kHashGrid.width; ++x) compute::warp_pixel(job, x, y, cells[y][x].data(), add_sample);
  }
  return bits_of(cells);
}

}  // namespace mien::collection
