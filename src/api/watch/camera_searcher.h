#pragma once

#include <deque>

#include "analysis/scaling.h"
#include "api/watch/camera_feed.h"
#include "api/watch/live_gallery.h"

namespace mien::engine {

/// Finds, embeds and names the faces in several cameras' frames as one batch. The detector sees a frame
/// shrunk, and the embedder sees its faces at full size.
class CameraSearcher {
 public:
  struct Job {
    const CameraFrame& input;
    const Visits& visits;  ///< A face that they expect gets no embedding.
    std::vector<Sighting> sightings;
  };

  /// With the gallery's present models, which it gets ready. `min_face` is 0 for a share of the frame's size.
  CameraSearcher(const LiveGallery& gallery, int min_face, bool takes_snapshots);

  /// `trust` is as in Visits::is_expected.
  void search(std::span<Job> jobs, double trust);
  /// Names a face again by its embedding.
  void rename(Face& face);

 private:
  /// One frame of a batch on the device.
  struct Slot {
    compute::DeviceImage picture;  ///< With square pixels.
    analysis::Scaling shrink;
    float min_face = 0;
    compute::Scratch planes, rgb, uploaded, square, small;
  };

  /// Returns the picture for the detector.
  compute::DeviceImage load(const CameraFrame& input, Slot& slot);
  void search_in_arena(std::span<Job> jobs, double trust);
  void embed(const analysis::FaceBatch& batch);
  Image snapshot_of(const compute::DeviceImage& picture, const Box& box);

  const LiveGallery& gallery_;
  std::shared_ptr<ModelSet> models_;
  int min_face_;
  bool takes_snapshots_;
  std::shared_ptr<compute::Workspace> workspace_;
  std::shared_ptr<compute::Workspace> converter_;  // Another one if the device converts no frames.
  analysis::FaceAnalyzer analyzer_;
  std::deque<Slot> slots_;
  compute::Scratch snapshot_;
};

}  // namespace mien::engine
