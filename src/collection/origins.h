#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "collection/disk.h"

namespace mien::collection {

/// The SHA-256 of a file; empty if it cannot be read, which is reported when it is decoded.
std::string digest_of(const DiskFile& file);

/// Stored photos that a new or changed file may have been, before it was moved or renamed.
class Origins {
 public:
  /// The record must outlive this. `is_replaced` says that its path now holds other bytes.
  void add(const gallery::PhotoRecord& photo, bool is_replaced);
  /// Keeps a photo from being taken.
  void withdraw(const gallery::PhotoRecord& photo) { replaced_.erase(&photo); }

  /// One with this content whose file is gone or replaced, or null. None is given twice.
  const gallery::PhotoRecord* take(const DiskFile& file);
  bool is_taken(const gallery::PhotoRecord& photo) const { return taken_.contains(&photo); }

 private:
  using Records = std::unordered_map<std::string, std::vector<const gallery::PhotoRecord*>>;

  std::unordered_set<std::int64_t> sizes_;
  Records by_looks_;
  Records by_digest_;
  std::set<const gallery::PhotoRecord*> replaced_;
  std::set<const gallery::PhotoRecord*> taken_;
};

}  // namespace mien::collection
