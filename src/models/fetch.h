#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace mien::models {

/// The content at an http, https or file URL, through the `curl` program. Errors omit the URL.
std::vector<std::uint8_t> fetch(const std::string& url, std::size_t max_bytes);

}  // namespace mien::models
