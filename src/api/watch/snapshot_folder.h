#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/image.h"
#include "mien/watch.h"

namespace mien::engine {

/// One picture of each visit, as TIME.CAMERA.VISIT.WHO.jpg, where WHO is "stranger", or "person" and their
/// id. Only its owner can read one. Files with other names are left alone.
class SnapshotFolder {
 public:
  /// Makes the folder if need be, and throws if it cannot be written to.
  SnapshotFolder(const std::filesystem::path& folder, double keep_days);

  /// Gives an event about a person its picture, which is written when they arrive and again when they are
  /// named. Throws if that fails.
  void attach(WatchEvent& event, const Image& picture);
  /// Deletes the pictures that are too old or too many, and those of anyone who is not among `people`.
  void sweep(const std::optional<std::set<std::int64_t>>& people) const;

 private:
  std::filesystem::path folder_;
  std::chrono::duration<double> lifetime_;
  std::map<std::int64_t, std::filesystem::path> by_visit_;
};

bool has_named_snapshots(const std::filesystem::path& folder);

}  // namespace mien::engine
