#pragma once

#include "analysis/face_analyzer.h"
#include "analysis/scaling.h"

namespace mien::analysis {

/// A FaceAnalyzer as the tracker uses it: each stage only for the faces that need
/// it. Boxes and landmarks are in the frame's own pixels.
class FrameAnalyzer {
 public:
  struct Options {
    embed::Matching matching;
    bool labels_need_embeddings = false;
    bool uploads = false;    ///< Whether frames come in the host's memory, and the networks run elsewhere.
    float pixel_aspect = 1;  ///< The networks see frames stretched to square pixels.
  };

  FrameAnalyzer(FaceAnalyzer analyzer, std::shared_ptr<compute::Workspace> workspace, const Options& options);

  /// The same, for another thread. The workspace is on the same device.
  FrameAnalyzer with(std::shared_ptr<compute::Workspace> workspace) const {
    return {analyzer_, std::move(workspace), options_};
  }

  const embed::Matching& matching() const { return options_.matching; }
  bool identifies() const { return analyzer_.identify != nullptr; }

  /// A frame as the networks see it. If that is not the frame itself, it lasts as long as `room`, or with
  /// `uploads` until the next call.
  compute::DeviceImage picture_of(compute::DeviceImage frame, compute::Scratch& room);
  /// The faces of each of these pictures, which come from `picture_of`.
  std::vector<std::vector<Face>> detect(std::span<const compute::DeviceImage> pictures);

  /// Chooses the picture whose faces the calls below take.
  void select(const compute::DeviceImage& picture) { picture_ = picture; }
  // Without an embedder, `embed` does nothing.
  void embed(std::span<Face* const> faces);
  void label(std::span<Face> faces);
  /// Sets the identities and matches of faces that are seen together, from their embeddings.
  void identify(std::span<Face> faces) const;
  /// Calls `work` with the faces as they lie in the chosen picture.
  void in_picture(std::span<Face* const> faces, const std::function<void(const FaceBatch&)>& work);

 private:
  FaceAnalyzer analyzer_;
  std::shared_ptr<compute::Workspace> workspace_;
  Options options_;
  Scaling stretch_;
  compute::DeviceImage picture_;
};

}  // namespace mien::analysis
