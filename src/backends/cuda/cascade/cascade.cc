#include "backends/cuda/cascade/cascade.h"

#include <algorithm>

#include "backends/cuda/cascade/cascade_kernels.h"
#include "backends/cuda/network/weights.h"
#include "backends/cuda/queue.h"
#include "base/error.h"
#include "compute/scratch.h"

namespace mien::cuda {
namespace {

using compute::CascadeHit;

class Scanner final : public compute::CascadeScanner {
 public:
  Scanner(const compute::Cascade& cascade, const Gpu& gpu)
      : fixed_{cascade.window, cascade.is_lbp, cascade.has_tilted, static_cast<int>(cascade.stages.size())} {
    Weights tables;
    Weights::Offset nodes[2] = {};
    for (const int step : {1, 2}) {
      // An odd half stride keeps threads that walk along neighbouring rows mostly in different banks.
      const int half_stride = divide_up((kCascadeColumns - 1) * step + cascade.window.width + 1, 2) | 1;
      const compute::IntegralLayout layout = {
          step, half_stride, 2 * half_stride * ((kCascadeRows - 1) * step + cascade.window.height + 1)};
      fixed_.layouts[step - 1] = layout;
      nodes[step - 1] =
          cascade.is_lbp ? tables.add(place_lbp(cascade, layout)) : tables.add(place_haar(cascade, layout));
    }
    const Weights::Offset stages = tables.add(cascade.stages);
    const Weights::Offset roots = tables.add(cascade.roots);

    const int available = gpu.allow_shared_memory(cascade_kernel().address());
    shared_bytes_ =
        fixed_.layouts[1].tilted_offset * (cascade.is_lbp ? 1 : 2) * static_cast<int>(sizeof(std::uint32_t));
    if (shared_bytes_ > available) {
      fail("a window of {}x{} is too large for this GPU; use --device cpu", cascade.window.width,
           cascade.window.height);
    }
    tables_ = gpu.upload(tables.bytes());

    const compute::Address start = {tables_.get()};
    fixed_.stages = (start + stages).as<compute::Cascade::Stage>();
    fixed_.roots = (start + roots).as<int>();
    for (const int index : {0, 1}) fixed_.nodes[index] = (start + nodes[index]).as<void>();
  }

  std::vector<CascadeHit> scan(compute::Queue& queue, compute::Scratch& scratch,
                               std::span<const compute::DeviceImage> pictures,
                               std::span<const compute::CascadeLevel> levels) const override {
    constexpr int kUsualHits = 16'384;
    std::vector<ScannedLevel> scanned;
    int blocks = 0;
    for (const compute::CascadeLevel& level : levels)
      blocks += scanned.emplace_back(ScannedLevel{level, blocks}).blocks();
    if (blocks == 0) return {};

    CascadeScan scan = fixed_;
    int count = kUsualHits;
    while (scan.capacity < count) {
      scan.capacity = count;
      bind(scan, queue, scratch, pictures, scanned, blocks);
      const Size largest = std::ranges::max(pictures, {}, [](const auto& picture) {
                             return compute::bytes_of(picture.size);
                           }).size;
      constexpr int kPixelsForAThread = 4;
      const dim3 grey_grid(blocks_for(divide_up(largest.width * largest.height, kPixelsForAThread)),
                           std::min(scan.picture_count, 1024));
      cudaStream_t stream = stream_of(queue);
      check(cudaMemsetAsync(scan.hit_count, 0, sizeof(int), stream));
      grey_kernel()(grey_grid, scan).launch(stream);
      cascade_kernel()(blocks, scan, shared_bytes_).launch(stream);
      skip_kernel()(blocks_for(scan.capacity), scan).launch(stream);
      queue.download({scan.hit_count}, std::as_writable_bytes(std::span(&count, 1)));
    }
    std::vector<CascadeHit> hits(count);
    if (count > 0) queue.download({scan.hits}, std::as_writable_bytes(std::span(hits)));
    std::erase_if(hits, [](const CascadeHit& hit) { return hit.level < 0; });
    std::ranges::sort(hits);
    return hits;
  }

 private:
  /// Partitions the scratch memory, and uploads the lists.
  static void bind(CascadeScan& scan, compute::Queue& queue, compute::Scratch& scratch,
                   std::span<const compute::DeviceImage> pictures, std::span<const ScannedLevel> levels,
                   int blocks) {
    std::size_t bytes = 0;
    const auto take = [&](std::size_t size) {
      return std::exchange(bytes, bytes + round_up<std::size_t>(size, 16));
    };
    const std::size_t picture_list = take(pictures.size() * sizeof(GreyPicture));
    const std::size_t level_list = take(levels.size_bytes());
    const std::size_t rejects = take(sizeof(std::uint32_t) * blocks * kCascadeRows);
    const std::size_t counter = take(sizeof(int));
    const std::size_t hits = take(scan.capacity * sizeof(CascadeHit));
    std::vector<std::size_t> greys;
    for (const compute::DeviceImage& picture : pictures)
      greys.push_back(take(compute::bytes_of(picture.size) / kRgb));

    const compute::Address room = scratch.reserve(queue, bytes);
    std::vector<GreyPicture> list;
    for (std::size_t i = 0; i < pictures.size(); ++i)
      list.push_back({pictures[i], (room + greys[i]).as<std::uint8_t>()});
    queue.upload(std::as_bytes(std::span(list)), room + picture_list);
    queue.upload(std::as_bytes(levels), room + level_list);
    scan.pictures = (room + picture_list).as<GreyPicture>();
    scan.picture_count = static_cast<int>(pictures.size());
    scan.levels = (room + level_list).as<ScannedLevel>();
    scan.level_count = static_cast<int>(levels.size());
    scan.first_rejects = (room + rejects).as<std::uint32_t>();
    scan.hit_count = (room + counter).as<int>();
    scan.hits = (room + hits).as<CascadeHit>();
  }

  CascadeScan fixed_;  // The fields that do not depend on the pictures.
  int shared_bytes_ = 0;
  compute::Buffer tables_;
};

}  // namespace

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(const compute::Cascade& cascade,
                                                              const Gpu& gpu) {
  return std::make_unique<Scanner>(cascade, gpu);
}

}  // namespace mien::cuda
