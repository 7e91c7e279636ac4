#include "video/write_behind.h"

#include "base/error.h"

namespace mien::video {

WriteBehind::WriteBehind(std::unique_ptr<Sink> sink, int editors)
    : sink_(std::move(sink)),
      ring_({.slots = editors + 3, .workers = editors}, [](int /*worker*/, std::span<Pending* const> batch) {
        for (Pending* pending : batch) {
          if (pending->edit) pending->edit(pending->frame);
        }
      }) {}

void WriteBehind::write(Frame& frame, Edit edit) {
  Pending* pending = ring_.next_free();
  if (pending == nullptr) {
    wait_for_writer();
    fail(kInternal, "a frame came after the end of the output");
  }
  std::swap(pending->frame, frame);
  pending->edit = std::move(edit);
  ring_.submit();
}

void WriteBehind::finish() {
  ring_.close();
  wait_for_writer();
  sink_->finish();
}

void WriteBehind::write_all() {
  try {
    while (const Pending* pending = ring_.take()) sink_->write(pending->frame);
  } catch (...) {
    error_ = std::current_exception();
  }
  ring_.cancel();
}

void WriteBehind::wait_for_writer() {
  if (writer_.joinable()) writer_.join();
  if (error_) std::rethrow_exception(error_);
}

}  // namespace mien::video
