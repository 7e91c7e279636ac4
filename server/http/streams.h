#pragma once

#include <microhttpd.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "http/message.h"

namespace mien::server {

/// The responses that are sent piece by piece. One that has nothing to send costs nothing until it is woken.
class Streams {
 public:
  /// Throws a Refusal if there are too many.
  void check_room() const;
  MHD_Response* open(MHD_Connection* connection, Stream stream);
  std::size_t count() const { return count_; }

  /// Has every stream asked for its next piece.
  void wake();
  /// From now on, a stream that has nothing to send ends.
  void close();

 private:
  class Reader;

  std::mutex mutex_;
  std::vector<MHD_Connection*> asleep_;
  std::atomic<std::uint64_t> wakings_ = 0;
  std::atomic<std::size_t> count_ = 0;
  bool is_closed_ = false;
};

}  // namespace mien::server
