#pragma once

// What `track` and `blur` share.

#include "commands/commands.h"
#include "mien/video.h"
#include "output/table.h"

namespace mien::cli {

/// The video that a VIDEO argument names: a file, a stream, or a folder of frames.
Video video_of(const std::string& argument);

/// Turns a signal such as Ctrl-C into an exception from the progress callback, so that half-written files are
/// removed. A second signal ends the program at once.
class InterruptGuard {
 public:
  explicit InterruptGuard(Console& console);
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  static bool stop_requested();
  /// A callback that shows progress. Pass false for a camera or stream, where a signal is the normal way to
  /// end.
  VideoProgress progress(bool throws);

 private:
  Console& console_;
};

/// The columns first_frame, last_frame, start and end.
void add_moment_columns(std::vector<Column>& columns);
void add_moment(std::vector<Value>& row, const Moment& moment);

}  // namespace mien::cli
