#include "http/sending.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace mien::server {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 5> kUsualHeaders = {{
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; base-uri 'none'; form-action 'self'; "
     "frame-ancestors 'none'; object-src 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
}};

/// The bytes from `first` up to `end` that a Range header asks for. Empty unless it is one plain range.
std::optional<std::pair<std::uint64_t, std::uint64_t>> parse_range(std::string_view header,
                                                                   std::uint64_t size) {
  constexpr std::string_view kUnit = "bytes=";
  const std::size_t dash = header.find('-');
  if (!header.starts_with(kUnit) || dash == std::string_view::npos) return std::nullopt;
  const std::string_view before = header.substr(kUnit.size(), dash - kUnit.size());
  const std::string_view after = header.substr(dash + 1);
  const auto first = parse_number<std::uint64_t>(before);
  const auto last = parse_number<std::uint64_t>(after);
  if (before.empty() && last) return std::pair(size - std::min(*last, size), size);
  if (!first || (!after.empty() && (!last || *last < *first))) return std::nullopt;
  return std::pair(*first, last && *last < size ? *last + 1 : size);
}

MHD_Response* open_file_body(const Request& request, Response& response) {
  const std::uint64_t size = lseek(response.file.number(), 0, SEEK_END);
  const auto range = parse_range(request.header("range"), size);
  const auto [first, end] = range.value_or(std::pair(0, size));
  response.headers.emplace_back("Accept-Ranges", "bytes");
  if (range && first >= end) {
    response.status = 416;
    response.headers.emplace_back("Content-Range", fmt::format("bytes */{}", size));
    return MHD_create_response_from_buffer(0, nullptr, MHD_RESPMEM_PERSISTENT);
  }
  if (range) {
    response.status = 206;
    response.headers.emplace_back("Content-Range", fmt::format("bytes {}-{}/{}", first, end - 1, size));
  }
  const int copy = fcntl(response.file.number(), F_DUPFD_CLOEXEC, 0);  // The response closes it.
  return copy < 0 ? nullptr : MHD_create_response_from_fd_at_offset64(end - first, copy, first);
}

}  // namespace

int send_response(MHD_Connection* connection, const Request& request, Response response, Streams& streams) {
  MHD_Response* made = response.stream ? streams.open(connection, std::move(response.stream))
                       : response.file.number() >= 0
                           ? open_file_body(request, response)
                           : MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                                             MHD_RESPMEM_MUST_COPY);
  if (made == nullptr) return 0;
  if (!response.type.empty()) MHD_add_response_header(made, "Content-Type", response.type.c_str());
  for (const auto& [name, value] : response.headers)
    MHD_add_response_header(made, name.c_str(), value.c_str());
  for (const auto& [name, value] : kUsualHeaders) {
    if (find_field(response.headers, name) == nullptr) MHD_add_response_header(made, name, value);
  }
  const MHD_Result queued = MHD_queue_response(connection, response.status, made);
  MHD_destroy_response(made);
  return queued == MHD_YES ? response.status : 0;
}

void send_at_once(int socket, const Response& response) {
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n", response.status,
      MHD_get_reason_phrase_for(response.status), response.type, response.body.size());
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n" + response.body;
  send(socket, text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  shutdown(socket, SHUT_WR);
}

}  // namespace mien::server
