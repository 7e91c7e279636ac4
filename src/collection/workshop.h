#pragma once

#include <chrono>

#include "engine/pipeline.h"
#include "gallery/file.h"

namespace mien::collection {

/// What one call on a collection works with: a connection of its own, and the models once they are needed.
class Workshop {
 public:
  Workshop(const gallery::File& file, const EngineOptions& options) : file_(file.twin()), options_(options) {}

  gallery::File& file() { return file_; }
  /// As they were given.
  const EngineOptions& options() const { return options_; }
  void notice(const std::string& news) const;

  /// Throws if the options name another embedder than the gallery's.
  engine::Pipeline& pipeline();
  describe::Matching matching() { return pipeline().embedder().matching(); }

  /// Each commit waits for the disk, so changes are made several at a time, in order.
  void defer(gallery::File::Work change);
  /// Makes the changes that wait, and the gallery too if need be.
  void commit();

 private:
  gallery::File file_;
  const EngineOptions& options_;
  std::optional<engine::Pipeline> pipeline_;
  std::vector<gallery::File::Work> deferred_;
  std::chrono::steady_clock::time_point last_commit_ = std::chrono::steady_clock::now();
};

}  // namespace mien::collection
