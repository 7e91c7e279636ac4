#pragma once

#include <filesystem>

#include "base/error.h"
#include "base/process.h"

namespace mien {

/// A file that gets its name only when it is finished, so that it is either whole or as it was. Until then it
/// has no name, and nothing is left of it if the process is killed. Where the file system has no such files
/// (O_TMPFILE), it has a hidden name beside its own. Errors name it.
class AtomicFile {
 public:
  enum class Naming {
    kAnonymous,
    kKeepExtension,  ///< Always a hidden name, for a program that chooses its format by the extension.
  };

  explicit AtomicFile(std::filesystem::path path, Naming naming = Naming::kAnonymous);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// A path by which another program can write it.
  const std::filesystem::path& temporary() const { return temporary_; }
  void write(std::span<const std::uint8_t> bytes) const;
  void finish() const;

 private:
  std::filesystem::path path_;
  std::filesystem::path hidden_;
  std::filesystem::path temporary_;
  UniqueFd file_;
};

/// Runs `work`, and words any Error as a failure to write `path`.
template <typename Work>
auto writing(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(kResource, "{}: the file cannot be written ({})", path.string(), error.what());
  }
}

/// A file for private data, on the same disk as `output`. It has no name, and only its owner can open it.
/// An error names `output`.
UniqueFd scratch_file_beside(const std::filesystem::path& output);

/// A path by which this process and its children can open the file again, even if it has no name.
std::filesystem::path path_of(const UniqueFd& file);

}  // namespace mien
