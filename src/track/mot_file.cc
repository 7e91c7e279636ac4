#include "track/mot_file.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"

namespace mien::track {

MotFile::MotFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code ignored;
  if (is_directory(path_, ignored)) fail("{}: this is a folder, not a file", path_.string());
  // /dev/stdout may lead to an ordinary file, and must not be replaced.
  if (!is_other(path_, ignored) && !(path_.native().starts_with("/dev/") && is_symlink(path_, ignored))) {
    file_.emplace(path_);
    return;
  }
  stream_ = writing(path_, [&] { return UniqueFd(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)); });
}

void MotFile::write(const TrackedFrame& frame) const {
  std::string lines;
  for (const TrackedFace& face : frame.faces) {
    // Frames and pixels count from 1 there.
    lines += fmt::format("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.4f},-1,-1,-1\n", frame.index + 1, face.track,
                         face.box.x + 1, face.box.y + 1, face.box.width, face.box.height, face.score);
  }
  if (file_) return file_->write(bytes_of(lines));
  writing(path_, [&] {
    if (!stream_.write_all(bytes_of(lines))) fail("its reader has gone");
  });
}

void MotFile::finish() const {
  if (file_) file_->finish();
}

}  // namespace mien::track
