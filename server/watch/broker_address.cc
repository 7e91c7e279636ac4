#include "watch/broker_address.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace mien::server {
namespace {

/// A % that begins no escape stays.
std::string without_percent_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool is_escape =
        text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], text.data() + i + 3, byte, 16).ptr == text.data() + i + 3;
    plain += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return plain;
}

bool has_only_letters_digits_and(std::string_view others, std::string_view text) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.find(c) != std::string_view::npos;
  });
}

}  // namespace

BrokerAddress parse_broker_address(std::string_view text) {
  constexpr int kPlainPort = 1883;
  constexpr int kTlsPort = 8883;
  constexpr std::size_t kLongestPrefix = 128;
  BrokerAddress address = {.uses_tls = text.starts_with("mqtts://")};
  if (!address.uses_tls && !text.starts_with("mqtt://"))
    fail("--mqtt takes an address that begins with mqtt:// or mqtts://");
  text.remove_prefix(text.find("//") + 2);

  // People leave @ and / in passwords unescaped, so the last @ counts.
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = std::min(text.find(':'), at);
    address.user = without_percent_escapes(text.substr(0, colon));
    if (colon < at) address.password = without_percent_escapes(text.substr(colon + 1, at - colon - 1));
    text.remove_prefix(at + 1);
  }

  const std::size_t slash = std::min(text.find('/'), text.size());
  address.prefix = trimmed(text.substr(slash), "/");
  if (address.prefix.empty()) address.prefix = "mien";
  if (address.prefix.size() > kLongestPrefix || !has_only_letters_digits_and("-_/", address.prefix))
    fail("--mqtt takes a prefix of up to {} ASCII letters, digits, -, _ and /", kLongestPrefix);

  std::string_view host = text.substr(0, slash);
  address.port = address.uses_tls ? kTlsPort : kPlainPort;
  if (const std::size_t colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    address.port = parse_number<std::uint16_t>(host.substr(colon + 1)).value_or(0);
    host = host.substr(0, colon);
  }
  address.host = trimmed(host, "[]");
  if (address.port == 0 || address.host.empty() ||
      !has_only_letters_digits_and(host.starts_with('[') ? ":." : "-_.", address.host))
    fail("--mqtt takes a host, and perhaps a port from 1 to 65535, as in mqtt://user:password@host:1883");
  return address;
}

}  // namespace mien::server
