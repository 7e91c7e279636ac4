#include "http/body_reader.h"

#include "base/text.h"
#include "http/limits.h"
#include "mien/error.h"

namespace mien::server {

BodyReader::BodyReader(Request& request, BodyBudget& budget) : request_(request), budget_(budget) {
  const std::size_t declared = parse_number<std::size_t>(request.header("content-length")).value_or(0);
  check_room(declared);
  request.body.reserve(declared);  // Its pages take no memory until the bytes come.
}

void BodyReader::check_room(std::size_t more) const {
  if (more > kMaxBodyBytes - bytes_)
    refuse(413, "the body is larger than the limit of {} MiB", kMaxBodyBytes / kMiB);
  if (more > 0 && budget_.used + more > budget_.limit)
    refuse(503, "the server holds its limit of {} MiB of requests; try again", budget_.limit / kMiB);
}

void BodyReader::add(std::string_view bytes) {
  check_room(bytes.size());
  bytes_ += bytes.size();
  budget_.used += bytes.size();
  const std::span<const std::uint8_t> piece = bytes_of(bytes);
  request_.body.insert(request_.body.end(), piece.begin(), piece.end());
}

void BodyReader::finish(Body kind) {
  const bool is_multipart = request_.media_type() == "multipart/form-data";
  if (request_.body.empty() || (kind == Body::kBytes ? !is_multipart : !request_.is_form())) return;
  const std::string_view body = as_text(request_.body);
  try {
    request_.parts = is_multipart ? parse_multipart_form(request_.header("content-type"), body)
                                  : parse_url_encoded_form(body);
  } catch (const Error& error) {
    refuse(error.kind() == Error::Kind::kTooLarge ? 413 : 400, "{}", error.what());
  }
  if (kind != Body::kFormAndBytes) request_.body = std::vector<std::uint8_t>();
}

}  // namespace mien::server
