#include "http/json.h"

#include "http/limits.h"
#include "http/message.h"

namespace mien::server {

Json parse_json(std::string_view text) {
  constexpr int kMaxDepth = 32;
  // Parsed values take many times the memory of their text, so they are counted first.
  std::size_t values = 0;
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') is_in_string = !is_in_string;
    if (c == '\\') ++i;
    if (is_in_string) continue;
    depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    values += c == ',' ? 1 : 0;
    if (depth > kMaxDepth) refuse(400, "the JSON is nested more than {} deep", kMaxDepth);
    if (values > kMaxJsonValues) refuse(413, "the JSON has more than the limit of {} values", kMaxJsonValues);
  }
  Json parsed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (parsed.is_discarded()) refuse(400, "the body is not JSON");
  return parsed;
}

}  // namespace mien::server
