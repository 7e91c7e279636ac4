#pragma once

#include <optional>
#include <stop_token>

#include "api/collection/extract_faces.h"
#include "engine/pipeline/video_faces.h"
#include "video/ordered_ring.h"

namespace mien::collection {

/// Searches the videos among some files, several at once and ahead of the caller, who gets them in order.
class VideoExtractor {
 public:
  VideoExtractor(engine::ModelSet& models, std::span<const DiskFile* const> files);
  ~VideoExtractor() { stop(); }
  VideoExtractor(const VideoExtractor&) = delete;
  VideoExtractor& operator=(const VideoExtractor&) = delete;

  /// The next video's appearances, in the order of their starts.
  PhotoExtraction next();

 private:
  struct Slot {
    const DiskFile* file = nullptr;
    PhotoExtraction extraction;
    std::string notice;  // For the caller's thread to give.
  };

  /// Begins at the first video that the caller has not had.
  void start(int at_once);
  void stop();
  void fill_ring();
  void extract(Slot& slot) const;

  engine::ModelSet& models_;
  std::vector<const DiskFile*> videos_;
  engine::WorkspacePool* pool_ = nullptr;
  int at_once_ = 0;
  std::size_t submitted_ = 0;
  std::size_t taken_ = 0;
  std::stop_source stopping_;
  std::optional<video::OrderedRing<Slot>> ring_;
};

}  // namespace mien::collection
