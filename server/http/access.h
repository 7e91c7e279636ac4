#pragma once

#include "http/message.h"

namespace mien::server {

/// Decides who may use the server. A program sends the key in a header. A browser exchanges it once for a
/// cookie, which then counts only in requests from our own pages.
class Access {
 public:
  /// The key is $MIEN_API_KEY, or else a new one. `hosts` are names of the server, in lower case. On
  /// loopback no other name is accepted, since it would come from a web site that has pointed its name here.
  Access(std::vector<std::string> hosts, bool is_on_loopback);

  /// Empty if the user gave the key.
  const std::string& made_key() const { return made_key_; }

  /// Throws if the request comes from another web site.
  void check_site(const Request& request) const;
  /// Whether a header holds the key, or a cookie stands for it.
  bool is_allowed(const Request& request) const;
  /// Takes the same time for every wrong key of one length.
  bool is_key(std::string_view text) const;

  /// The value of a Set-Cookie header that lets this browser in until the server stops.
  std::string cookie_for(const Request& request) const;

 private:
  bool is_own_name(const std::string& authority) const;
  bool has_cookie(const Request& request) const;

  std::vector<std::string> hosts_;
  bool is_on_loopback_;
  std::string made_key_;
  std::string key_digest_;
  std::string token_;
};

}  // namespace mien::server
