#include "base/passwords.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace mien {
namespace {

constexpr std::string_view kHidden = "***";

bool is_secret_parameter(std::string_view name) {
  constexpr std::array kParts = {"pass", "pw",  "token",      "key",     "secret",
                                 "auth", "sig", "credential", "streamid"};
  const std::string lower = lower_case(std::string(name));
  return lower == "p" ||
         std::ranges::any_of(kParts, [&](const char* part) { return lower.find(part) != std::string::npos; });
}

/// Some cameras take parameters in the path, with no question mark before them.
std::string hide_parameters(std::string text, std::size_t from) {
  for (std::size_t equals = text.find('=', from); equals != std::string::npos;
       equals = text.find('=', equals + 1)) {
    const std::size_t start = text.find_last_of("?&;/=", equals - 1) + 1;
    if (is_secret_parameter(std::string_view(text).substr(start, equals - start)))
      text.replace(equals + 1, std::min(text.find('&', equals), text.size()) - equals - 1, kHidden);
  }
  return text;
}

}  // namespace

std::string hide_password(std::string_view address) {
  const std::size_t scheme = address.find("://");
  if (scheme == std::string_view::npos) return std::string(address);
  const std::size_t user = scheme + 3;
  std::string text = hide_parameters(std::string(address), user);
  // RTMP has a stream's key at the end of the path.
  if (text.starts_with("rtmp") &&
      std::count(text.begin() + static_cast<std::ptrdiff_t>(user), text.end(), '/') > 1 &&
      text.find('@', text.rfind('/')) == std::string::npos)
    text.replace(text.rfind('/') + 1, std::string::npos, kHidden);
  // People leave @ and / in passwords unescaped, so everything up to the last @ is hidden.
  const std::size_t at = text.rfind('@');
  if (at == std::string::npos || at < user) return text;
  const std::size_t colon = text.find(':', user);
  if (colon < at) return text.replace(colon + 1, at - colon - 1, kHidden);
  return text.find('/', user) < at ? text : text.replace(user, at - user, kHidden);  // A token, with no user.
}

std::string hide_passwords_in(std::string message, std::string_view address) {
  const std::string shown = hide_password(address);
  for (std::size_t at = 0; shown != address && (at = message.find(address, at)) != std::string::npos;
       at += shown.size())
    message.replace(at, address.size(), shown);
  std::string hidden;
  for (std::size_t start = 0, end = 0; start < message.size(); start = end) {
    end = std::min(message.find_first_of(" \n", start + 1), message.size());
    hidden += hide_password(std::string_view(message).substr(start, end - start));
  }
  return hidden;
}

}  // namespace mien
