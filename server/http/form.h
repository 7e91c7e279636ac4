#pragma once

// HTML forms. libmicrohttpd's own reader loses parts that are written as .NET and others write them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mien::server {

/// One field of a form.
struct Part {
  std::string name;
  std::optional<std::string> file_name;  ///< Set for a file.
  std::vector<std::uint8_t> bytes;
};

// Both throw an Error for a damaged form, and one of Kind::kTooLarge for too many parts.

/// `content_type` is the header that names the boundary.
std::vector<Part> parse_multipart_form(std::string_view content_type, std::string_view body);
std::vector<Part> parse_url_encoded_form(std::string_view body);

}  // namespace mien::server
