#pragma once

#include <atomic>

#include "http/routes.h"

namespace mien::server {

/// Memory that the bodies of many requests share.
struct BodyBudget {
  std::size_t limit = 0;
  std::atomic<std::size_t> used = 0;
};

/// Puts a body into its request as it arrives. It counts toward the budget while this lives. Every call
/// throws a Refusal for a body that cannot be taken, as soon as that shows.
class BodyReader {
 public:
  BodyReader(Request& request, BodyBudget& budget);
  ~BodyReader() { budget_.used -= bytes_; }
  BodyReader(const BodyReader&) = delete;
  BodyReader& operator=(const BodyReader&) = delete;

  void add(std::string_view bytes);
  /// Splits a form into its parts.
  void finish(Body kind);

 private:
  void check_room(std::size_t more) const;

  Request& request_;
  BodyBudget& budget_;
  std::size_t bytes_ = 0;
};

}  // namespace mien::server
