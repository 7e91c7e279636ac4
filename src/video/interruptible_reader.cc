#include "video/interruptible_reader.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace mien::video {

InterruptibleReader::InterruptibleReader(UniqueFd descriptor, std::optional<std::chrono::seconds> timeout)
    : descriptor_(std::move(descriptor)), interruption_(eventfd(0, EFD_CLOEXEC)), timeout_(timeout) {}

bool InterruptibleReader::starts_with(std::string_view text) {
  return holds(text.size()) && held_.starts_with(text);
}

std::optional<std::string> InterruptibleReader::read_line() {
  constexpr std::size_t kLongest = 4096;
  for (std::size_t length = 0; length < kLongest && holds(length + 1); ++length) {
    if (held_[length] != '\n') continue;
    std::string line = held_.substr(0, length);
    held_.erase(0, length + 1);
    return line;
  }
  return std::nullopt;
}

std::size_t InterruptibleReader::read(std::span<std::uint8_t> target) {
  std::size_t done = 0;
  for (std::size_t count = 1; count > 0 && done < target.size(); done += count)
    count = read_some(target.subspan(done));
  return done;
}

std::size_t InterruptibleReader::read_some(std::span<std::uint8_t> target) {
  if (held_.empty()) return wait_and_read(target);
  const std::size_t count = std::min(held_.size(), target.size());
  std::copy_n(held_.begin(), count, target.begin());
  held_.erase(0, count);
  return count;
}

void InterruptibleReader::interrupt() const { eventfd_write(interruption_.number(), 1); }

bool InterruptibleReader::holds(std::size_t bytes) {
  while (held_.size() < bytes) {
    std::array<std::uint8_t, 256> block{};
    const std::size_t count = wait_and_read(block);
    if (count == 0) return false;
    held_.append(block.begin(), block.begin() + count);
  }
  return true;
}

std::size_t InterruptibleReader::wait_and_read(std::span<std::uint8_t> target) {
  std::array<pollfd, 2> awaited = {{{descriptor_.number(), POLLIN}, {interruption_.number(), POLLIN}}};
  const int milliseconds = timeout_ ? 1000 * static_cast<int>(timeout_->count()) : -1;
  int ready = 0;
  while ((ready = poll(awaited.data(), awaited.size(), milliseconds)) < 0 && errno == EINTR) continue;
  if (ready == 0 && timeout_) fail("no frame has come for {} s", timeout_->count());
  interrupted_ = awaited[1].revents != 0;
  const std::size_t count = interrupted_ ? 0 : descriptor_.read_some(target);
  ended_ = count == 0;
  return count;
}

}  // namespace mien::video
