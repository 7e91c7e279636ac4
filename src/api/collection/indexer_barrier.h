#pragma once

#include <chrono>
#include <filesystem>

#include "base/process.h"

namespace mien::collection {

/// Lets those who add to one gallery at once see each other, so that they can group all their faces together.
/// It is a lock on the gallery's folder, which ends with its process and leaves no file. Where that cannot be
/// had, each works as if alone.
class IndexerBarrier {
 public:
  explicit IndexerBarrier(const std::filesystem::path& gallery);

  /// Ends this one, and waits a while for the others to end.
  void arrive_and_wait(std::chrono::milliseconds patience) const;

 private:
  /// Returns the type that the call leaves in the lock.
  int control(int command, int type) const;

  UniqueFd folder_;
  off_t byte_ = 0;  // The one that stands for this gallery.
};

}  // namespace mien::collection
