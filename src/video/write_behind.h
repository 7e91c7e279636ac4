#pragma once

#include "video/ordered_ring.h"
#include "video/sink.h"

namespace mien::video {

/// Edits frames on several threads and writes them in order on another, while the caller carries on.
class WriteBehind {
 public:
  using Edit = std::function<void(Frame&)>;

  /// `editors` is the number of threads that run the edits, and may be 0 only if there are no edits.
  WriteBehind(std::unique_ptr<Sink> sink, int editors);
  ~WriteBehind() { ring_.cancel(); }
  WriteBehind(const WriteBehind&) = delete;
  WriteBehind& operator=(const WriteBehind&) = delete;

  /// Takes the frame, and leaves the memory of an earlier one in its place. Throws if an earlier one failed.
  void write(Frame& frame, Edit edit = {});
  /// Waits for all the frames, and finishes the sink.
  void finish();

 private:
  struct Pending {
    Frame frame;
    Edit edit;
  };

  void write_all();
  void wait_for_writer();

  std::unique_ptr<Sink> sink_;
  OrderedRing<Pending> ring_;
  std::exception_ptr error_;  // The writer's, to be read once it has ended.
  std::jthread writer_{[this] { write_all(); }};
};

}  // namespace mien::video
