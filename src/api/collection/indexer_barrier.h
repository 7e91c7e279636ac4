#pragma once

#include <chrono>
#include <filesystem>

#include "base/process.h"

namespace mien::collection {

/// Lets processes that index into one gallery at once wait for each other, so that they can group all their
/// faces together. It is a lock on the gallery's folder, which ends with its process and leaves no file. If
/// the file system has no such locks, each process works alone.
class IndexerBarrier {
 public:
  explicit IndexerBarrier(const std::filesystem::path& gallery);

  /// Leaves the barrier, and waits a limited time for the others to leave.
  void arrive_and_wait(std::chrono::milliseconds patience) const;

 private:
  /// Returns the type that the call leaves in the lock.
  int control(int command, int type) const;

  UniqueFd folder_;
  off_t byte_ = 0;  // The one that stands for this gallery.
};

}  // namespace mien::collection
