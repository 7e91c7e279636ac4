#include "api/watch/camera_searcher.h"

#include <algorithm>

#include "base/crop_template.h"
#include "compute/particles.h"

namespace mien::engine {

CameraSearcher::CameraSearcher(const LiveGallery& gallery, int min_face, bool takes_snapshots)
    : gallery_(gallery),
      models_(gallery.models()),
      min_face_(min_face),
      takes_snapshots_(takes_snapshots),
      workspace_(gallery.pool().make_workspace(1)),
      converter_(gallery.pool().device().why_no_particles().empty()
                     ? workspace_
                     : models_->runtime().cpu().make_workspace(1)),
      analyzer_(models_->analyzer_on(gallery.pool().device(), /*embeds=*/true, /*skip_refinement=*/true)) {
  // The first visitor should not wait while the networks are prepared.
  constexpr int kSide = Face::kCropSide;
  const std::vector<std::byte> black(compute::bytes_of({kSide, kSide}));
  Face face = {
      .box = {0, 0, kSide, kSide}, .score = 1, .landmarks = {kCropLandmarks.begin(), kCropLandmarks.end()}};
  analysis::FaceBatch batch;
  batch.add({snapshot_.mirror(*workspace_->queue, black), {kSide, kSide}}, {&face, 1});
  models_->runtime().execute([&] { embed(batch); });
}

void CameraSearcher::search(std::span<Job> jobs, double trust) {
  // Threads that share one small picture spend much of their time waiting for each other.
  workspace_->queue->set_threads(std::min(models_->runtime().threads(), static_cast<int>(jobs.size())));
  models_->runtime().execute([&] { search_in_arena(jobs, trust); });
}

void CameraSearcher::rename(Face& face) {
  analysis::FaceBatch batch;
  batch.add({}, {&face, 1});
  models_->runtime().execute([&] { gallery_.name(*workspace_, batch); });
}

compute::DeviceImage CameraSearcher::load(const CameraFrame& input, Slot& slot) {
  constexpr float kFacesAcrossAFrame = 40;
  constexpr float kSearchedFace = 16;  // The size at which the detector sees the smallest face.
  constexpr float kLeastSearchedSide = 320;
  compute::Queue& converting = *converter_->queue;
  compute::Queue& queue = *workspace_->queue;
  const Frame& frame = input.frame;
  const std::size_t bytes = compute::bytes_of(frame.format.size);
  compute::DeviceImage rgb = {slot.rgb.reserve(converting, bytes), frame.format.size};
  converting.video().to_rgb(
      {slot.planes.mirror(converting, std::as_bytes(std::span(frame.bytes))), frame.format}, rgb.pixels);
  if (converter_ != workspace_) rgb.pixels = slot.uploaded.mirror(queue, {rgb.pixels.as<std::byte>(), bytes});

  slot.picture = analysis::Scaling::to_square_pixels(input.aspect).apply(queue, rgb, slot.square);
  const auto side = static_cast<float>(std::max(slot.picture.size.width, slot.picture.size.height));
  slot.min_face = min_face_ > 0 ? static_cast<float>(min_face_) : side / kFacesAcrossAFrame;
  const float step = std::max(std::min(slot.min_face / kSearchedFace, side / kLeastSearchedSide), 1.F);
  slot.shrink = {step, step};
  return slot.shrink.apply(queue, slot.picture, slot.small);
}

void CameraSearcher::search_in_arena(std::span<Job> jobs, double trust) {
  constexpr std::size_t kMostFaces = 32;
  slots_.resize(std::max(slots_.size(), jobs.size()));
  std::vector<compute::DeviceImage> shrunk;
  for (std::size_t i = 0; i < jobs.size(); ++i) shrunk.push_back(load(jobs[i].input, slots_[i]));
  std::vector<std::vector<Face>> found = analyzer_.detector->detect(*workspace_, shrunk);

  analysis::FaceBatch batch;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    std::vector<Face> unexpected;
    for (Face& face : std::span(found[i]).first(std::min(found[i].size(), kMostFaces))) {
      slots_[i].shrink.move_to_source(face);
      if (longer_side(face.box) < slots_[i].min_face) continue;
      if (jobs[i].visits.is_expected(face.box, jobs[i].input.frame.time, trust)) {
        jobs[i].sightings.push_back({std::move(face)});
      } else {
        unexpected.push_back(std::move(face));
      }
    }
    found[i] = std::move(unexpected);
    batch.add(slots_[i].picture, found[i]);
  }
  if (batch.faces.empty()) return;
  embed(batch);
  gallery_.name(*workspace_, batch);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (Face& face : found[i]) {
      Image snapshot = takes_snapshots_ ? snapshot_of(slots_[i].picture, face.box) : Image();
      jobs[i].sightings.push_back({std::move(face), std::move(snapshot)});
    }
  }
}

void CameraSearcher::embed(const analysis::FaceBatch& batch) {
  std::vector<detect::FoundFace> faces;
  for (const embed::FaceInPicture& item : batch.faces) faces.push_back({item.picture, item.face});
  analyzer_.detector->refine(*workspace_, faces);
  (*analyzer_.embed)(*workspace_, batch);
}

/// The face is in the middle, so that it is the one that gets enrolled from the picture.
Image CameraSearcher::snapshot_of(const compute::DeviceImage& picture, const Box& box) {
  constexpr int kSide = 320;
  constexpr float kFacesAcross = 2;
  const float step = kFacesAcross * longer_side(box) / kSide;
  const Point corner = {centre(box).x - step * kSide / 2, centre(box).y - step * kSide / 2};
  const compute::WarpJob job = {picture, {step, 0, corner.x, 0, step, corner.y}};
  compute::Queue& queue = *workspace_->queue;
  Image image(kSide, kSide);
  const compute::Address pixels = snapshot_.reserve(queue, image.bytes().size());
  queue.warp({&job, 1}, {kSide, kSide}, pixels);
  queue.download(pixels, std::as_writable_bytes(image.bytes()));
  return image;
}

}  // namespace mien::engine
