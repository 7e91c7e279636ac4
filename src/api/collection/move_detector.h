#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "api/collection/file_scan.h"

namespace mien::collection {

/// The SHA-256 of a file; empty if it cannot be read, which is reported when it is decoded.
std::string digest_of(const DiskFile& file);

/// Stored photos that a new or changed file may have been, before it was moved or renamed.
class MoveDetector {
 public:
  /// The record must outlive this. `is_replaced` says that its path now holds other bytes.
  void add(const store::PhotoRecord& photo, bool is_replaced);
  /// Excludes a photo from later matches.
  void withdraw(const store::PhotoRecord& photo) { replaced_.erase(&photo); }

  /// A stored photo with this content whose file is gone or replaced, or null. None is given twice.
  const store::PhotoRecord* take(const DiskFile& file);
  bool is_taken(const store::PhotoRecord& photo) const { return taken_.contains(&photo); }

 private:
  using Records = std::unordered_map<std::string, std::vector<const store::PhotoRecord*>>;

  std::unordered_set<std::int64_t> sizes_;
  Records by_name_and_stamp_;
  Records by_digest_;
  std::set<const store::PhotoRecord*> replaced_;
  std::set<const store::PhotoRecord*> taken_;
};

}  // namespace mien::collection
