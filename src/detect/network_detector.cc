#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "detect/detector.h"
#include "detect/heads.h"
#include "detect/selection.h"
#include "detect/tiling.h"

namespace mien::detect {
namespace {

using compute::DeviceImage;
using compute::ShrinkJob;
using compute::Workspace;

using Pyramid = std::vector<DeviceImage>;

/// Adds levels to each pyramid until it has `depths[i]`.
void grow_pyramids(Workspace& workspace, std::vector<Pyramid>& pyramids, const std::vector<int>& depths) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < pyramids.size(); ++i) {
    while (std::ssize(pyramids[i]) < depths[i]) {
      const Size size = ShrinkJob{pyramids[i].back()}.target_size();
      pyramids[i].push_back({{nullptr, bytes}, size});
      bytes += compute::bytes_of(size);
    }
  }
  const compute::Address room = workspace.pyramid.reserve(*workspace.queue, bytes);
  for (int level = 1; level < std::ranges::max(depths); ++level) {
    std::vector<ShrinkJob> jobs;
    for (Pyramid& pyramid : pyramids) {
      if (level >= std::ssize(pyramid)) continue;
      pyramid[level].pixels = room + pyramid[level].pixels.offset;
      jobs.push_back({pyramid[level - 1], pyramid[level].pixels});
    }
    workspace.queue->shrink(jobs);
  }
}

struct Scan {
  std::size_t picture = 0;
  Tile tile;
  DeviceImage level;
};

class NetworkDetector final : public Detector {
 public:
  NetworkDetector(const compute::NetworkSource& source, const compute::Device& device, Precision precision,
                  const DetectorOptions& options)
      : network_(source, about(source.name, [&] { return pixel_format_of(*source.model); }), device,
                 precision),
        appetite_(device.appetite()),
        options_(options) {}

  std::vector<std::vector<Face>> detect(Workspace& workspace,
                                        std::span<const DeviceImage> pictures) const override {
    std::vector<std::vector<Proposal>> proposals(pictures.size());
    for (const auto& [size, scans] : plan_scans(workspace, pictures)) {
      const std::size_t batch = std::max<std::size_t>(appetite_.batch_pixels / size.first / size.second, 1);
      for (std::size_t first = 0; first < scans.size(); first += batch) {
        scan_batch(workspace, std::span(scans).subspan(first, std::min(batch, scans.size() - first)),
                   proposals);
      }
    }
    std::vector<std::vector<Face>> faces;
    for (std::vector<Proposal>& own : proposals) {
      faces.push_back(suppress_overlaps(std::move(own)));
      std::erase_if(faces.back(), [&](const Face& face) {
        return std::max(face.box.width, face.box.height) < static_cast<float>(options_.min_face);
      });
    }
    return faces;
  }

 private:
  /// The tiles of all levels of all pictures, by tile size.
  std::map<std::pair<int, int>, std::vector<Scan>> plan_scans(Workspace& workspace,
                                                              std::span<const DeviceImage> pictures) const {
    std::vector<std::vector<Tile>> tiles;
    std::vector<Pyramid> pyramids;
    std::vector<int> depths;
    for (const DeviceImage& picture : pictures) {
      tiles.push_back(plan_tiles(picture.size, options_.min_face, appetite_.tile_step));
      pyramids.push_back({picture});
      depths.push_back(tiles.back().back().level + 1);
    }
    grow_pyramids(workspace, pyramids, depths);
    std::map<std::pair<int, int>, std::vector<Scan>> scans;
    for (std::size_t picture = 0; picture < pictures.size(); ++picture) {
      for (const Tile& tile : tiles[picture]) {
        scans[{tile.size.width, tile.size.height}].push_back({picture, tile, pyramids[picture][tile.level]});
      }
    }
    return scans;
  }

  void scan_batch(Workspace& workspace, std::span<const Scan> scans,
                  std::vector<std::vector<Proposal>>& proposals) const {
    compute::Queue& queue = *workspace.queue;
    const Size size = scans[0].tile.size;
    const int samples = static_cast<int>(scans.size());
    const auto executable = network_.for_size(queue, size);
    compute::AnchorHead head = about(network_.name(), [&] { return head_of(*executable, size, samples); });
    head.min_score = options_.min_score;

    std::vector<compute::CutJob> jobs;
    for (const Scan& scan : scans) jobs.push_back({scan.level, scan.tile.left, scan.tile.top});
    const compute::Address tiles = workspace.inputs.reserve(queue, samples * compute::bytes_of(size));
    const compute::Address outputs =
        workspace.outputs.reserve(queue, executable->output_floats(samples) * sizeof(float));
    queue.cut(jobs, size, tiles);
    queue.run(*executable, samples, tiles, outputs);
    for (const compute::Candidate& candidate : queue.find_candidates(head, outputs)) {
      const Scan& scan = scans[candidate.sample];
      if (const auto proposal = propose(candidate, scan.tile)) proposals[scan.picture].push_back(*proposal);
    }
  }

  static std::optional<Proposal> propose(const compute::Candidate& candidate, const Tile& tile) {
    // A shrunk level speaks only for faces that the level before it could have missed or cut.
    constexpr float kSmallestOnShrunkLevel = 12;
    const Box& box = candidate.box;
    const float seen_size = std::max(box.width, box.height);
    const auto left = static_cast<float>(tile.left);
    const auto top = static_cast<float>(tile.top);
    const Box level = {-left, -top, static_cast<float>(tile.level_size.width),
                       static_cast<float>(tile.level_size.height)};
    if (!std::isfinite(area(box)) || overlap_area(box, level) <= 0 || !tile.owns(box)) return std::nullopt;
    if (tile.level > 0 && seen_size < kSmallestOnShrunkLevel) return std::nullopt;

    const auto scale = static_cast<float>(std::pow(ShrinkJob::kFactor, tile.level));
    const Transform picture_from_tile = {scale, 0, left * scale, 0, scale, top * scale};
    const Point corner = picture_from_tile({box.x, box.y});
    Face face{.box = {corner.x, corner.y, box.width * scale, box.height * scale}, .score = candidate.score};
    for (const Point& landmark : candidate.landmarks) face.landmarks.push_back(picture_from_tile(landmark));
    return Proposal{std::move(face), seen_size, tile.level};
  }

  compute::PictureNetwork network_;
  compute::Appetite appetite_;
  DetectorOptions options_;
};

}  // namespace

std::unique_ptr<Detector> make_network_detector(const compute::NetworkSource& source,
                                                const compute::Device& device, Precision precision,
                                                const DetectorOptions& options) {
  return std::make_unique<NetworkDetector>(source, device, precision, options);
}

}  // namespace mien::detect
