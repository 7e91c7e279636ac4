#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace mien::server {

using Json = nlohmann::json;

/// Parses a client's JSON. Throws a Refusal if it is none, or has too many values.
Json parse_json(std::string_view text);

}  // namespace mien::server
