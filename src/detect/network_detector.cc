#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/stop.h"
#include "detect/anchor_heads.h"
#include "detect/detector.h"
#include "detect/landmark_refinement.h"
#include "detect/selection.h"
#include "detect/tiling.h"

namespace mien::detect {
namespace {

using compute::DeviceImage;
using compute::DownsampleJob;
using compute::Workspace;

using PyramidLevels = std::vector<DeviceImage>;

/// Adds levels to each pyramid until it has `depths[i]`.
void grow_pyramids(Workspace& workspace, std::vector<PyramidLevels>& pyramids,
                   const std::vector<int>& depths) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < pyramids.size(); ++i) {
    while (std::ssize(pyramids[i]) < depths[i]) {
      const Size size = DownsampleJob{pyramids[i].back()}.target_size();
      pyramids[i].push_back({{nullptr, bytes}, size});
      bytes += compute::bytes_of(size);
    }
  }
  const compute::Address room = workspace.pyramid.reserve(*workspace.queue, bytes);
  for (int level = 1; level < std::ranges::max(depths); ++level) {
    std::vector<DownsampleJob> jobs;
    for (PyramidLevels& pyramid : pyramids) {
      if (level >= std::ssize(pyramid)) continue;
      pyramid[level].pixels = room + pyramid[level].pixels.offset;
      jobs.push_back({pyramid[level - 1], pyramid[level].pixels});
    }
    workspace.queue->downsample4(jobs);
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
      : network_(source,
                 options.format.value_or(
                     with_context(source.name, [&] { return pixel_format_of(*source.model); })),
                 device, device.detector_precision(precision)),
        limits_(device.batch_limits()),
        options_(options) {}

  std::vector<std::vector<Face>> detect(Workspace& workspace,
                                        std::span<const DeviceImage> pictures) const override {
    std::vector<std::vector<Proposal>> proposals = propose_faces(workspace, pictures);
    std::vector<std::vector<Face>> faces(pictures.size());
    std::vector<FoundFace> found;
    for (std::size_t i = 0; i < pictures.size(); ++i) {
      faces[i] = suppress_overlaps(std::move(proposals[i]));
      std::erase_if(faces[i], [&](const Face& face) {
        return std::max(face.box.width, face.box.height) < static_cast<float>(options_.min_face);
      });
      for (Face& face : faces[i]) found.push_back({pictures[i], &face});
    }
    if (!options_.skip_refinement) refine_tilted(workspace, found);
    return faces;
  }

  void refine(Workspace& workspace, std::span<const FoundFace> faces) const override {
    if (options_.skip_refinement) refine_tilted(workspace, faces);
  }

 private:
  void refine_tilted(Workspace& workspace, std::span<const FoundFace> faces) const {
    refine_landmarks(faces, [&](std::span<const compute::WarpJob> views) {
      return scan(workspace, views, kViewSize, &compute::Queue::warp);
    });
  }

  /// The tiles of all levels of all pictures, by tile size.
  std::map<std::pair<int, int>, std::vector<Scan>> plan_scans(Workspace& workspace,
                                                              std::span<const DeviceImage> pictures) const {
    std::vector<std::vector<Tile>> tiles;
    std::vector<PyramidLevels> pyramids;
    std::vector<int> depths;
    for (const DeviceImage& picture : pictures) {
      tiles.push_back(plan_tiles(picture.size, options_.min_face, limits_.tile_step));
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

  std::vector<std::vector<Proposal>> propose_faces(Workspace& workspace,
                                                   std::span<const DeviceImage> pictures) const {
    std::vector<std::vector<Proposal>> proposals(pictures.size());
    for (const auto& group : plan_scans(workspace, pictures)) {
      const std::vector<Scan>& scans = group.second;
      std::vector<compute::CropJob> jobs;
      jobs.reserve(scans.size());
      for (const Scan& each : scans) jobs.push_back({each.level, each.tile.left, each.tile.top});
      for (const auto& candidate :
           scan<compute::CropJob>(workspace, jobs, scans[0].tile.size, &compute::Queue::crop)) {
        const Scan& source = scans[candidate.sample];
        if (auto proposal = propose(candidate, source.tile))
          proposals[source.picture].push_back(std::move(*proposal));
      }
    }
    return proposals;
  }

  /// Runs the network, in batches, on the inputs that `fill` makes of `jobs`. A candidate's `sample` is the
  /// index of its job.
  template <typename Job>
  std::vector<compute::Candidate> scan(Workspace& workspace, std::span<const Job> jobs, Size size,
                                       void (compute::Queue::*fill)(std::span<const Job>, Size,
                                                                    compute::Address)) const {
    compute::Queue& queue = *workspace.queue;
    const auto executable = network_.for_size(queue, size);
    const int total = static_cast<int>(jobs.size());
    const int batch = std::max(static_cast<int>(limits_.batch_pixels / size.width / size.height), 1);
    std::vector<compute::Candidate> candidates;
    for (int first = 0; first < total; first += batch) {
      throw_if_stopped();
      const int samples = std::min(batch, total - first);
      compute::AnchorHead head =
          with_context(network_.name(), [&] { return head_of(*executable, size, samples); });
      head.min_score = options_.min_score;
      const compute::Address inputs = workspace.inputs.reserve(queue, samples * compute::bytes_of(size));
      const compute::Address outputs =
          workspace.outputs.reserve(queue, executable->output_floats(samples) * sizeof(float));
      (queue.*fill)(jobs.subspan(first, samples), size, inputs);
      queue.run(*executable, samples, inputs, outputs);
      for (const compute::Candidate& candidate : queue.find_candidates(head, outputs)) {
        candidates.emplace_back(candidate).sample += first;
      }
    }
    return candidates;
  }

  static std::optional<Proposal> propose(const compute::Candidate& candidate, const Tile& tile) {
    const Box& box = candidate.box;
    const float seen_size = std::max(box.width, box.height);
    const auto left = static_cast<float>(tile.left);
    const auto top = static_cast<float>(tile.top);
    const Box level = {-left, -top, static_cast<float>(tile.level_size.width),
                       static_cast<float>(tile.level_size.height)};
    if (!std::isfinite(area(box)) || overlap_area(box, level) <= 0 || !tile.owns(box)) return std::nullopt;

    const auto scale = static_cast<float>(std::pow(DownsampleJob::kFactor, tile.level));
    const Transform picture_from_tile = {scale, 0, left * scale, 0, scale, top * scale};
    const Point corner = picture_from_tile({box.x, box.y});
    Face face{.box = {corner.x, corner.y, box.width * scale, box.height * scale}, .score = candidate.score};
    for (const Point& landmark : candidate.landmarks) face.landmarks.push_back(picture_from_tile(landmark));
    return Proposal{std::move(face), seen_size, tile.level, tile.is_last};
  }

  compute::ExecutableCache network_;
  compute::BatchLimits limits_;
  DetectorOptions options_;
};

}  // namespace

std::unique_ptr<Detector> make_network_detector(const compute::NetworkSource& source,
                                                const compute::Device& device, Precision precision,
                                                const DetectorOptions& options) {
  return std::make_unique<NetworkDetector>(source, device, precision, options);
}

}  // namespace mien::detect
