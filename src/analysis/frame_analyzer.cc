#include "analysis/frame_analyzer.h"

namespace mien::analysis {

FrameAnalyzer::FrameAnalyzer(FaceAnalyzer analyzer, std::shared_ptr<compute::Workspace> workspace,
                             const Options& options)
    : analyzer_(std::move(analyzer)), workspace_(std::move(workspace)), options_(options) {
  constexpr float kLeastScale = 0.25F;
  if (std::abs(options.pixel_aspect - 1) <= 0.02F) return;
  const float across = std::clamp(1 / options.pixel_aspect, kLeastScale, 1.F);
  const float down = std::clamp(options.pixel_aspect, kLeastScale, 1.F);
  frame_from_picture_ = {across, 0, (across - 1) / 2, 0, down, (down - 1) / 2};
}

compute::DeviceImage FrameAnalyzer::picture_of(compute::DeviceImage frame, compute::Scratch& room) {
  compute::Queue& queue = *workspace_->queue;
  if (options_.uploads)
    frame.pixels =
        workspace_->pictures.mirror(queue, {frame.pixels.as<std::byte>(), compute::bytes_of(frame.size)});
  if (!frame_from_picture_) return frame;
  const Size size = {static_cast<int>(static_cast<float>(frame.size.width) / frame_from_picture_->xx),
                     static_cast<int>(static_cast<float>(frame.size.height) / frame_from_picture_->yy)};
  check_image_size(size.width, size.height);
  const compute::DeviceImage picture = {room.reserve(queue, compute::bytes_of(size)), size};
  const compute::WarpJob stretch = {frame, *frame_from_picture_};
  queue.warp({&stretch, 1}, size, picture.pixels);
  return picture;
}

std::vector<std::vector<Face>> FrameAnalyzer::detect(std::span<const compute::DeviceImage> pictures) {
  std::vector<std::vector<Face>> found = analyzer_.detector->detect(*workspace_, pictures);
  if (!frame_from_picture_) return found;
  for (std::vector<Face>& faces : found) {
    for (Face& face : faces) move_face(face, *frame_from_picture_);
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
    if (frame_from_picture_) move_face(*face, frame_from_picture_->inverse());
    batch.add(picture_, {face, 1});
  }
  work(batch);
  for (Face* face : faces) {
    if (frame_from_picture_) move_face(*face, *frame_from_picture_);
  }
}

}  // namespace mien::analysis
