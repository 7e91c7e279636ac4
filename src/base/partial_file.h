#pragma once

#include <filesystem>

#include "base/process.h"

namespace mien {

/// A file that is written under a hidden name beside its own, so that it is either whole or as it was.
/// Errors name it.
class PartialFile {
 public:
  explicit PartialFile(std::filesystem::path path);
  ~PartialFile();
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;

  /// For another program to write. It has the same extension.
  const std::filesystem::path& temporary() const { return temporary_; }
  void write(std::span<const std::uint8_t> bytes) const;
  void finish() const;

 private:
  template <typename Work>
  void attempt(const Work& work) const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  Descriptor file_;
};

}  // namespace mien
