#include "http/routes.h"

#include <algorithm>

namespace mien::server {
namespace {

bool matches(const std::vector<std::string>& pattern, const std::vector<std::string>& path) {
  return std::ranges::equal(pattern, path, [](const std::string& wanted, const std::string& given) {
    return wanted.starts_with('{') || wanted == given;
  });
}

}  // namespace

Response plain_error(const Request& /*request*/, const Refusal& refusal) {
  return json_response({{"error", Value::text(refusal.what())}}, refusal.status());
}

void Routes::add(Route route) {
  std::vector<std::string> segments = split_path(route.pattern);
  entries_.push_back({std::move(route), std::move(segments)});
}

const Route* Routes::find(Request& request) const {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  for (const auto& [route, segments] : entries_) {
    if (route.method != method || !matches(segments, request.path)) continue;
    for (std::size_t i = 0; i < segments.size(); ++i) {
      if (segments[i].starts_with('{'))
        request.path_values.emplace_back(segments[i].substr(1, segments[i].size() - 2), request.path[i]);
    }
    return &route;
  }
  return nullptr;
}

std::string Routes::methods_for(const Request& request) const {
  std::string methods;
  for (const auto& [route, segments] : entries_) {
    if (matches(segments, request.path)) methods += (methods.empty() ? "" : ", ") + route.method;
  }
  return methods;
}

std::vector<std::string> split_path(std::string_view path) {
  std::vector<std::string> segments;
  while (!path.empty()) {
    const std::size_t length = std::min(path.find('/'), path.size());
    if (length > 0) segments.emplace_back(path.substr(0, length));
    path.remove_prefix(std::min(length + 1, path.size()));
  }
  return segments;
}

}  // namespace mien::server
