#include "analysis/frame_analyzer.h"

namespace mien::analysis {

FrameAnalyzer::FrameAnalyzer(FaceAnalyzer analyzer, std::shared_ptr<compute::Workspace> workspace,
                             const Options& options)
    : analyzer_(std::move(analyzer)),
      workspace_(std::move(workspace)),
      options_(options),
      stretch_(Scaling::to_square_pixels(options.pixel_aspect)) {}

compute::DeviceImage FrameAnalyzer::picture_of(compute::DeviceImage frame, compute::Scratch& room) {
  compute::Queue& queue = *workspace_->queue;
  if (options_.uploads)
    frame.pixels =
        workspace_->pictures.mirror(queue, {frame.pixels.as<std::byte>(), compute::bytes_of(frame.size)});
  return stretch_.apply(queue, frame, room);
}

std::vector<std::vector<Face>> FrameAnalyzer::detect(std::span<const compute::DeviceImage> pictures) {
  std::vector<std::vector<Face>> found = analyzer_.detector->detect(*workspace_, pictures);
  for (std::vector<Face>& faces : found) {
    for (Face& face : faces) stretch_.move_to_source(face);
  }
  return found;
}

void FrameAnalyzer::embed(std::span<Face* const> faces) {
  if (!analyzer_.embed || faces.empty()) return;
  in_picture(faces, [&](const FaceBatch& batch) {
    std::vector<detect::FoundFace> found;
    for (Face* face : faces) found.push_back({picture_, face});
    analyzer_.detector->refine(*workspace_, found);
    (*analyzer_.embed)(*workspace_, batch);
  });
}

void FrameAnalyzer::label(std::span<Face> faces) {
  std::vector<Face*> all;
  for (Face& face : faces) all.push_back(&face);
  if (options_.labels_need_embeddings) embed(all);
  in_picture(all, [&](const FaceBatch& batch) {
    for (const FaceStage& stage : analyzer_.labels) (*stage)(*workspace_, batch);
  });
}

void FrameAnalyzer::identify(std::span<Face> faces) const {
  FaceBatch batch;
  batch.add(picture_, faces);
  (*analyzer_.identify)(*workspace_, batch);
}

void FrameAnalyzer::in_picture(std::span<Face* const> faces,
                               const std::function<void(const FaceBatch&)>& work) {
  FaceBatch batch;
  for (Face* face : faces) {
    stretch_.move_to_result(*face);
    batch.add(picture_, {face, 1});
  }
  work(batch);
  for (Face* face : faces) stretch_.move_to_source(*face);
}

}  // namespace mien::analysis
