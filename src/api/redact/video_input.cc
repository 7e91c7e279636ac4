#include "api/redact/video_input.h"

#include <fcntl.h>
#include <unistd.h>

#include "api/redact/plan_store.h"
#include "api/video/video_recognizer.h"
#include "base/atomic_file.h"
#include "base/passwords.h"
#include "base/sha256.h"
#include "base/text.h"

namespace mien::engine {

VideoInput::VideoInput(Video video, const std::filesystem::path& output) : video_(std::move(video)) {
  if (!video_.frames.empty()) return;
  if (video::is_live(name()))
    fail(
        "{}: a camera or stream cannot be blurred, since a face is also covered before it is found. Record "
        "it first",
        hide_password(name()));
  std::error_code ignored;
  if (name() != "-" && !std::filesystem::is_fifo(name(), ignored)) return;
  copy_ = scratch_file_beside(output);
  const UniqueFd input = with_context(name(), [&] {
    return UniqueFd(name() == "-" ? dup(STDIN_FILENO) : ::open(name().c_str(), O_RDONLY | O_CLOEXEC));
  });
  std::vector<std::uint8_t> block(1 << 20);
  for (std::size_t count = 1; count > 0;) {
    count = with_context(name(), [&] { return input.read_some(block); });
    writing(output, [&] { copy_.write_all(std::span(block).first(count)); });
  }
}

std::string VideoInput::file() const {
  if (!video_.frames.empty()) return {};
  return copy_.number() < 0 ? name() : path_of(copy_).string();
}

std::unique_ptr<video::Source> VideoInput::open(std::int64_t first_picture) const {
  if (copy_.number() < 0) return open_video(video_, /*for_display=*/true, first_picture);
  return with_context(name(), [&] { return video::open_source(file()); });
}

RedactionPlan::Source VideoInput::describe(Size frames) const {
  std::string digests;
  for (const Picture& frame : video_.frames)
    digests += with_context(frame.name(), [&] { return digest_of(frame); });
  return {std::filesystem::path(name()).filename(),
          digests.empty() ? with_context(name(), [&] { return sha256_of_file(file()); })
                          : sha256(bytes_of(digests)),
          frames.width, frames.height};
}

}  // namespace mien::engine
