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

  /// Makes all that are pending, in as many transactions as keep each one short.
  void commit() {
    constexpr auto kLongestTransaction = std::chrono::milliseconds(100);
    if (pending_.empty()) return;
    const std::vector<store::GalleryFile::Work> changes = std::exchange(pending_, {});
    for (auto next = changes.begin(); next != changes.end();) {
      if (next != changes.begin()) store::let_others_write();
      recognizer_.write([&](store::sqlite::Database& database) {
        const auto end = std::chrono::steady_clock::now() + kLongestTransaction;
        (*next++)(database);
        while (next != changes.end() && std::chrono::steady_clock::now() < end) (*next++)(database);
      });
    }
    last_commit_ = std::chrono::steady_clock::now();
  }

 private:
  engine::Recognizer& recognizer_;
  std::vector<store::GalleryFile::Work> pending_;
  std::chrono::steady_clock::time_point last_commit_ = std::chrono::steady_clock::now();
};

}  // namespace mien::collection
