#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace mien::server {

/// What another server answered.
struct Reply {
  int status = 0;
  std::string body;
};

/// Posts to an http or https address that the user gave, through curl, and follows no redirection. Throws if
/// no whole answer of at most 16 MiB comes in time. No message shows the address's password.
Reply post(const std::string& address, const std::string& content_type, std::string_view body,
           std::chrono::seconds timeout);

/// Throws unless the value of `option` is an http or https address.
void check_address(std::string_view option, const std::string& address);

}  // namespace mien::server
