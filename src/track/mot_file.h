#pragma once

#include <optional>

#include "base/atomic_file.h"
#include "mien/video.h"

namespace mien::track {

/// MOTChallenge text. A file appears only when it is whole; a pipe or a device is written as frames come.
/// Errors name it.
class MotFile {
 public:
  explicit MotFile(std::filesystem::path path);

  void write(const TrackedFrame& frame) const;
  void finish() const;

 private:
  std::filesystem::path path_;
  std::optional<AtomicFile> file_;
  UniqueFd stream_;
};

}  // namespace mien::track
