#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mien::server {

struct BrokerAddress {
  bool uses_tls = false;
  std::string user;  ///< Empty for none.
  std::optional<std::string> password;
  std::string host;
  int port = 0;
  std::string prefix;  ///< Of our topics, without a slash at its end.
};

/// Reads mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT][/PREFIX], where the user and password may have %XX escapes.
/// An error quotes no part of it.
BrokerAddress parse_broker_address(std::string_view text);

}  // namespace mien::server
