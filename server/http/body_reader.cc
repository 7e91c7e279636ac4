#include "http/body_reader.h"

#include "base/text.h"
#include "http/limits.h"

namespace mien::server {

BodyReader::BodyReader(MHD_Connection* connection, Request& request, Body kind,
                       std::atomic<std::size_t>& all_bytes)
    : request_(request), all_bytes_(all_bytes) {
  constexpr std::size_t kFormBuffer = 32 << 10;
  const std::size_t declared = parse_number<std::size_t>(request.header("content-length")).value_or(0);
  check_room(declared);
  const bool is_empty = declared == 0 && request.header("transfer-encoding").empty();
  if (is_empty || (kind == Body::kBytes ? request.media_type() != "multipart/form-data" : !request.is_form()))
    return;
  keeps_whole_ = kind == Body::kFormAndBytes;
  const auto take = [](void* self, MHD_ValueKind /*kind*/, const char* name, const char* file_name,
                       const char* /*type*/, const char* /*encoding*/, const char* data, std::uint64_t offset,
                       std::size_t size) {
    return static_cast<BodyReader*>(self)->add_to_part(name, file_name, {data, size}, offset == 0) ? MHD_YES
                                                                                                   : MHD_NO;
  };
  form_.reset(MHD_create_post_processor(connection, kFormBuffer, take, this));
  if (!form_) refuse(400, "the form's Content-Type has no usable boundary");
}

BodyReader::~BodyReader() { all_bytes_ -= bytes_; }

void BodyReader::check_room(std::size_t more) const {
  if (more > kMaxBodyBytes - bytes_)
    refuse(413, "the body is larger than the limit of {} MiB", kMaxBodyBytes / kMiB);
  if (more > 0 && all_bytes_ + more > kMaxBytesOfAllBodies)
    refuse(503, "the server holds its limit of {} MiB of requests; try again", kMaxBytesOfAllBodies / kMiB);
}

void BodyReader::add(std::string_view bytes) {
  check_room(bytes.size());
  bytes_ += bytes.size();
  all_bytes_ += bytes.size();
  const std::span<const std::uint8_t> piece = bytes_of(bytes);
  if (keeps_whole_) request_.body.insert(request_.body.end(), piece.begin(), piece.end());
  if (!form_ || MHD_post_process(form_.get(), bytes.data(), bytes.size()) == MHD_YES) return;
  if (request_.parts.size() > kMaxFormParts)
    refuse(413, "the form has more than the limit of {} parts", kMaxFormParts);
  refuse(400, "the form is damaged");
}

void BodyReader::finish() {
  if (form_ && MHD_destroy_post_processor(form_.release()) != MHD_YES)
    refuse(400, "the form is damaged or cut off");
}

bool BodyReader::add_to_part(const char* name, const char* file_name, std::string_view bytes, bool is_start) {
  std::vector<Part>& parts = request_.parts;
  if (name == nullptr) return true;
  // A part's start may be announced before any of its bytes have come, and then again.
  if (parts.empty() || (is_start && (parts.back().name != name || !parts.back().bytes.empty())))
    parts.push_back({name, file_name != nullptr ? std::optional<std::string>(file_name) : std::nullopt});
  const std::span<const std::uint8_t> piece = bytes_of(bytes);
  parts.back().bytes.insert(parts.back().bytes.end(), piece.begin(), piece.end());
  return parts.size() <= kMaxFormParts;
}

}  // namespace mien::server
