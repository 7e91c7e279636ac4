#include "base/file.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/atomic_file.h"
#include "base/error.h"

namespace mien {

std::vector<std::uint8_t> read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file && errno == ENOENT) fail(kNotFound, "there is no such file");
  struct stat status {};
  if (!file || fstat(fileno(file.get()), &status) != 0)
    fail(kResource, "the file cannot be opened ({})", errno_message());
  if (S_ISDIR(status.st_mode)) fail("this is a folder, not a file");

  constexpr std::size_t kPipeStep = 1 << 16;
  std::vector<std::uint8_t> bytes;
  std::size_t size = 0;
  // Asking for one byte more than the file holds finds its end in the same read.
  auto expected = static_cast<std::size_t>(status.st_size);
  while (size == bytes.size()) {
    if (std::max(size, static_cast<std::size_t>(status.st_size)) > max_bytes) {
      fail("the file is larger than the limit of {} MiB", max_bytes >> 20);
    }
    bytes.resize(std::min(expected, max_bytes) + 1);
    size += std::fread(bytes.data() + size, 1, bytes.size() - size, file.get());
    expected = 2 * size + kPipeStep;
  }
  if (std::ferror(file.get()) != 0) fail("the file cannot be read ({})", errno_message());
  bytes.resize(size);
  return bytes;
}

void write_file(const std::filesystem::path& path, std::span<const std::uint8_t> bytes) {
  const AtomicFile file(path);
  file.write(bytes);
  file.finish();
}

std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path full = std::filesystem::absolute(path, error);
  std::filesystem::path real = std::filesystem::weakly_canonical(full, error);
  if (error) real = full.lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

std::filesystem::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return std::filesystem::path(cache) / "mien";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != 0 ? std::filesystem::path(home) / ".cache/mien" : "";
}

std::uint64_t inode_of(const std::filesystem::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

}  // namespace mien
