#pragma once

#include "http/message.h"

namespace mien::server {

/// A random UUID, which is the form that CompreFace's clients expect of a key.
std::string make_secret();

/// Decides who may use the server. A program sends the key in a header. A browser exchanges it once for a
/// cookie, which then counts only in requests from our own pages.
class Access {
 public:
  /// `hosts` are names of the server, in lower case. On
  /// loopback no other name is accepted, since it would come from a web site that has pointed its name here.
  Access(std::string_view key, std::vector<std::string> hosts, bool is_on_loopback);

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
  std::string key_digest_;
  std::string token_;
};

}  // namespace mien::server
