#include "http/access.h"

#include <arpa/inet.h>
#include <fmt/ranges.h>
#include <nettle/memops.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/sha256.h"
#include "base/text.h"

namespace mien::server {
namespace {

bool has_digest(std::string_view text, const std::string& digest) {
  return memeql_sec(sha256(bytes_of(text)).data(), digest.data(), digest.size()) != 0;
}

/// Of HOST:PORT or [HOST]:PORT.
std::string host_of(const std::string& authority) {
  return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                    : authority.substr(0, authority.find(':'));
}

/// Browsers share cookies among a host's ports, so each port has a cookie of its own name.
std::string cookie_name(const Request& request) {
  return "mien-" + sha256(bytes_of(lower_case(request.header("host")))).substr(0, 8);
}

}  // namespace

std::string make_secret() {
  std::array<std::uint8_t, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    fail(kResource, "no key can be made ({})", errno_message());
  bytes[6] = (bytes[6] & 0x0FU) | 0x40U;  // Its version and variant.
  bytes[8] = (bytes[8] & 0x3FU) | 0x80U;
  std::string text = fmt::format("{:02x}", fmt::join(bytes, ""));
  for (const std::size_t place : {20, 16, 12, 8}) text.insert(place, 1, '-');
  return text;
}

Access::Access(std::string_view key, std::vector<std::string> hosts, bool is_on_loopback)
    : hosts_(std::move(hosts)),
      is_on_loopback_(is_on_loopback),
      key_digest_(sha256(bytes_of(key))),
      token_(make_secret()) {
  for (std::string& host : hosts_) {
    if (host.find('/') != std::string::npos)
      fail("--allow-host takes a name such as faces.example.org, not an address");
    host = host_of(host);
  }
  if (std::array<char, 256> name{}; !is_on_loopback && gethostname(name.data(), name.size() - 1) == 0)
    hosts_.insert(hosts_.end(), {lower_case(name.data()), lower_case(name.data()) + ".local"});
}

bool Access::is_own_name(const std::string& authority) const {
  const std::string host = host_of(authority);
  in6_addr address{};
  return host == "localhost" || std::ranges::count(hosts_, host) > 0 ||
         inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

void Access::check_site(const Request& request) const {
  const std::string host = lower_case(request.header("host"));
  const std::string origin = lower_case(request.header("origin"));
  // On a network, programs reach us by names that we cannot know, such as a container's.
  const bool may_be_a_browser = is_on_loopback_ || !origin.empty() || has_cookie(request);
  if (!host.empty() && may_be_a_browser && !is_own_name(host))
    refuse(403, "the server does not know itself as {0}; start it with --allow-host {0}", host_of(host));
  if (origin.empty() || origin == "http://" + host || origin == "https://" + host) return;
  refuse(403, "requests from other web sites are refused. A reverse proxy must pass the Host header on.");
}

bool Access::is_key(std::string_view text) const { return has_digest(text, key_digest_); }

bool Access::has_cookie(const Request& request) const {
  const std::string cookies = "; " + request.header("cookie");
  if (cookies.size() == 2) return false;
  const std::string start = fmt::format("; {}=", cookie_name(request));
  const std::size_t place = cookies.find(start);
  if (place == std::string::npos) return false;
  const std::string value = cookies.substr(place + start.size());
  return has_digest(value.substr(0, value.find(';')), sha256(bytes_of(token_)));
}

bool Access::is_allowed(const Request& request) const {
  constexpr std::string_view kBearer = "bearer ";
  if (const std::string* key = find_field(request.headers, "x-api-key")) return is_key(trimmed(*key));
  if (const std::string given = request.header("authorization"); lower_case(given).starts_with(kBearer))
    return is_key(trimmed(std::string_view(given).substr(kBearer.size())));
  // A page on another port of this host counts as the same site for cookies, and its pictures send no Origin.
  const std::string site = request.header("sec-fetch-site");
  return (site.empty() || site == "same-origin" || site == "none") && has_cookie(request);
}

std::string Access::cookie_for(const Request& request) const {
  const bool is_secure = lower_case(request.header("origin")).starts_with("https:");
  return fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict{}", cookie_name(request), token_,
                     is_secure ? "; Secure" : "");
}

}  // namespace mien::server
