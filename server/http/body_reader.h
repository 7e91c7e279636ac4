#pragma once

#include <microhttpd.h>

#include <atomic>
#include <memory>

#include "http/routes.h"

namespace mien::server {

/// Puts a body into its request as it arrives. It counts toward the limit on all bodies while this lives.
class BodyReader {
 public:
  /// Throws a Refusal if the headers show already that the body cannot be taken.
  BodyReader(MHD_Connection* connection, Request& request, Body kind, std::atomic<std::size_t>& all_bytes);
  ~BodyReader();
  BodyReader(const BodyReader&) = delete;
  BodyReader& operator=(const BodyReader&) = delete;

  // These throw a Refusal too.
  void add(std::string_view bytes);
  void finish();

 private:
  bool add_to_part(const char* name, const char* file_name, std::string_view bytes, bool is_start);
  void check_room(std::size_t more) const;

  Request& request_;
  std::atomic<std::size_t>& all_bytes_;
  std::size_t bytes_ = 0;
  bool keeps_whole_ = true;
  std::unique_ptr<MHD_PostProcessor, MHD_Result (*)(MHD_PostProcessor*)> form_{nullptr,
                                                                               MHD_destroy_post_processor};
};

}  // namespace mien::server
