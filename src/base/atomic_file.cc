#include "base/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

namespace mien {
namespace {

namespace fs = std::filesystem;

fs::path hidden_name_beside(const fs::path& path) {
  static std::atomic<unsigned> made = 0;
  return path.parent_path() /
         fmt::format(".mien-{}-{}.part{}", getpid(), made++, path.extension().string().substr(0, 16));
}

/// Holds nothing if the file system cannot make one.
UniqueFd open_anonymous_beside(const fs::path& path, mode_t mode) {
  const int number = open((path.parent_path() / ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  return number < 0 ? UniqueFd() : UniqueFd(number);
}

void check_call(int status) {
  if (status != 0) fail("{}", errno_message());
}

}  // namespace

AtomicFile::AtomicFile(fs::path path, Naming naming)
    : path_(std::move(path)), hidden_(hidden_name_beside(path_)) {
  writing(path_, [&] {
    std::error_code ignored;
    if (fs::is_directory(path_, ignored)) fail("it is a folder");
    if (fs::is_other(path_, ignored)) fail("it is a device or a pipe");
    if (naming == Naming::kAnonymous) file_ = open_anonymous_beside(path_, 0666);
    temporary_ = path_of(file_);
    if (fs::exists(temporary_, ignored)) return;
    temporary_ = hidden_;
    file_ = UniqueFd(open(hidden_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666));
  });
}

AtomicFile::~AtomicFile() { unlink(hidden_.c_str()); }

void AtomicFile::write(std::span<const std::uint8_t> bytes) const {
  writing(path_, [&] { file_.write_all(bytes); });
}

void AtomicFile::finish() const {
  const auto link_as = [&](const fs::path& name) {
    return linkat(AT_FDCWD, temporary_.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
  };
  writing(path_, [&] {
    check_call(close(dup(file_.number())));  // This reports the errors that a network file system holds back.
    if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
      // What replaces a private file is as private.
      std::error_code ignored;
      permissions(temporary_, static_cast<fs::perms>(~old.st_mode & (S_IRWXG | S_IRWXO)),
                  fs::perm_options::remove, ignored);
    }
    if (temporary_ != hidden_) {
      if (link_as(path_) == 0) return;
      // Only a rename replaces a file in one step.
      unlink(hidden_.c_str());
      check_call(link_as(hidden_));
    }
    check_call(std::rename(hidden_.c_str(), path_.c_str()));
  });
}

UniqueFd scratch_file_beside(const fs::path& output) {
  return writing(output, [&] {
    UniqueFd file = open_anonymous_beside(output, 0600);
    if (file.number() >= 0) return file;
    const fs::path name = hidden_name_beside(output);
    file = UniqueFd(open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    check_call(unlink(name.c_str()));
    return file;
  });
}

fs::path path_of(const UniqueFd& file) {
  std::error_code ignored;
  return "/proc" / fs::read_symlink("/proc/self", ignored) / "fd" / std::to_string(file.number());
}

}  // namespace mien
