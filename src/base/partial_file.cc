#include "base/partial_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>

#include "base/error.h"

namespace mien {

template <typename Work>
void PartialFile::attempt(const Work& work) const {
  try {
    work();
  } catch (const Error& error) {
    fail("{}: the file cannot be written ({})", path_.string(), error.what());
  }
}

PartialFile::PartialFile(std::filesystem::path path) : path_(std::move(path)) {
  static std::atomic<unsigned> made = 0;
  temporary_ = path_.parent_path() /
               fmt::format(".mien-{}-{}.part{}", getpid(), made++, path_.extension().string().substr(0, 16));
  attempt([&] {
    std::error_code ignored;
    if (std::filesystem::is_directory(path_, ignored)) fail("it is a folder");
    if (std::filesystem::is_other(path_, ignored)) fail("it is a device or a pipe");
    file_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  });
}

PartialFile::~PartialFile() { unlink(temporary_.c_str()); }

void PartialFile::write(std::span<const std::uint8_t> bytes) const {
  attempt([&] { file_.write_all(bytes); });
}

void PartialFile::finish() const {
  attempt([&] {
    // Closing a copy reports the errors that a network file system holds back.
    if (close(dup(file_.number())) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0)
      fail("{}", std::generic_category().message(errno));
  });
}

}  // namespace mien
