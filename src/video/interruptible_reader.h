#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "base/process.h"

namespace mien::video {

/// Buffered reading that another thread can interrupt. After that it is at its end.
class InterruptibleReader {
 public:
  /// With a `timeout`, a read throws once nothing has come for so long.
  explicit InterruptibleReader(UniqueFd descriptor, std::optional<std::chrono::seconds> timeout = {});

  bool at_end() { return !holds(1); }
  /// Whether a read has met the end already. This does not wait.
  bool has_ended() const { return ended_; }
  /// Whether that end came of `interrupt`.
  bool was_interrupted() const { return interrupted_; }
  bool starts_with(std::string_view text);
  /// Without its line feed. Empty at the end, and if the line is longer than any header.
  std::optional<std::string> read_line();
  /// Returns how much there was, which is less only at the end.
  std::size_t read(std::span<std::uint8_t> target);
  /// As much as has come, and at least a byte; 0 at the end.
  std::size_t read_some(std::span<std::uint8_t> target);

  void interrupt() const;

 private:
  bool holds(std::size_t bytes);
  std::size_t wait_and_read(std::span<std::uint8_t> target);

  UniqueFd descriptor_;
  UniqueFd interruption_;
  std::optional<std::chrono::seconds> timeout_;
  std::string held_;
  bool ended_ = false;
  bool interrupted_ = false;
};

}  // namespace mien::video
