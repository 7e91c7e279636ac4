#pragma once

#include <chrono>

#include "engine/pipeline/pipeline.h"
#include "store/gallery_file.h"

namespace mien::collection {

/// What one call on a collection works with: a connection of its own, and the models once they are needed.
class Workshop {
 public:
  Workshop(const store::GalleryFile& file, const EngineOptions& options)
      : file_(file.new_connection()), options_(options) {}

  store::GalleryFile& file() { return file_; }
  /// As they were given.
  const EngineOptions& options() const { return options_; }
  void notice(const std::string& news) const;

  /// Throws if the options name another embedder than the gallery's.
  engine::Pipeline& pipeline();
  embed::Matching matching() { return pipeline().embedder().matching(); }

  /// Each commit waits for the disk, so changes are made several at a time, in order.
  void defer(store::GalleryFile::Work change);
  /// Makes the changes that wait, and the gallery too if need be.
  void commit();

 private:
  store::GalleryFile file_;
  const EngineOptions& options_;
  std::optional<engine::Pipeline> pipeline_;
  std::vector<store::GalleryFile::Work> deferred_;
  std::chrono::steady_clock::time_point last_commit_ = std::chrono::steady_clock::now();
};

}  // namespace mien::collection
