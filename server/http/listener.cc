#include "http/listener.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace mien::server {

Listener listen_on(const std::string& place) {
  const std::size_t colon = place.rfind(':');
  const std::string port = place.substr(colon + 1);
  std::string host(colon == std::string::npos ? "" : trimmed(std::string_view(place).substr(0, colon), "[]"));
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  if (!parse_number<std::uint16_t>(port))
    fail("--listen takes HOST:PORT, such as 127.0.0.1:8000, not '{}'", place);

  const addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &wanted, &first); error != 0)
    fail("--listen {}: {}", place, gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, freeaddrinfo);

  UniqueFd own(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int yes = 1;
  setsockopt(own.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (bind(own.number(), found->ai_addr, found->ai_addrlen) != 0 || listen(own.number(), SOMAXCONN) != 0)
    fail(kResource, "the server cannot listen on {} ({}). Choose another place with --listen.", place,
         errno_message());

  getsockname(own.number(), found->ai_addr, &found->ai_addrlen);
  std::array<char, NI_MAXHOST> digits{};
  std::array<char, NI_MAXSERV> bound_port{};
  getnameinfo(found->ai_addr, found->ai_addrlen, digits.data(), digits.size(), bound_port.data(),
              bound_port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string bound = digits.data();
  const std::string shown = bound == "0.0.0.0"             ? "127.0.0.1"
                            : bound == "::"                ? "[::1]"
                            : found->ai_family == AF_INET6 ? "[" + bound + "]"
                                                           : bound;
  return {std::move(own), lower_case(host), fmt::format("http://{}:{}", shown, bound_port.data()),
          bound.starts_with("127.") || bound == "::1"};
}

}  // namespace mien::server
