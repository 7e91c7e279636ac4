#pragma once

#include <chrono>

#include "engine/pipeline/recognizer.h"

namespace mien::collection {

/// Makes changes to a gallery several at a time and in order, since each commit waits for the disk.
class BatchedWriter {
 public:
  explicit BatchedWriter(engine::Recognizer& recognizer) : recognizer_(recognizer) {}

  void add(store::GalleryFile::Work change) {
    constexpr auto kCommitInterval = std::chrono::milliseconds(250);
    pending_.push_back(std::move(change));
    if (std::chrono::steady_clock::now() - last_commit_ >= kCommitInterval) commit();
  }

  void commit() {
    if (pending_.empty()) return;
    recognizer_.write([changes = std::exchange(pending_, {})](store::sqlite::Database& database) {
      for (const store::GalleryFile::Work& change : changes) change(database);
    });
    last_commit_ = std::chrono::steady_clock::now();
  }

 private:
  engine::Recognizer& recognizer_;
  std::vector<store::GalleryFile::Work> pending_;
  std::chrono::steady_clock::time_point last_commit_ = std::chrono::steady_clock::now();
};

}  // namespace mien::collection
