#pragma once

// What `track` and `blur` share.

#include "commands/commands.h"
#include "mien/video.h"
#include "output/table.h"

namespace mien::cli {

/// A folder's pictures are its frames, in the order of their names, with numbers by value.
Video video_of(const std::string& argument);

/// Shows progress, and throws once the program is asked to stop, so that no half-written file stays.
/// A second request ends it at once.
class InterruptGuard {
 public:
  explicit InterruptGuard(Console& console);
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  static bool is_asked_to_stop();
  /// `throws` is false for a video without an end, where stopping is how it ends.
  VideoProgress progress(bool throws);

 private:
  Console& console_;
};

/// The columns first_frame, last_frame, start and end.
void add_moment_columns(std::vector<Column>& columns);
void add_moment(std::vector<Value>& row, const Moment& moment);

}  // namespace mien::cli
