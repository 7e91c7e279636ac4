#include "http/metrics.h"

#include <fmt/core.h>

namespace mien::server {

void RequestMetrics::count(const std::string& route, int status, double seconds) {
  const std::lock_guard lock(mutex_);
  Counts& counts = routes_[route];
  ++counts.by_status[status];
  ++counts.total;
  counts.seconds += seconds;
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i)
    counts.within[i] += seconds <= kBucketSeconds[i] ? 1 : 0;
}

std::string RequestMetrics::text() {
  const std::lock_guard lock(mutex_);
  std::string totals =
      "# HELP mien_requests_total Requests that were answered.\n# TYPE mien_requests_total counter\n";
  std::string times =
      "# HELP mien_request_seconds From a request's first line to the end of its response.\n"
      "# TYPE mien_request_seconds histogram\n";
  for (const auto& [route, counts] : routes_) {
    const std::string label = fmt::format("route=\"{}\"", route);
    for (const auto& [status, count] : counts.by_status)
      totals += fmt::format("mien_requests_total{{{},status=\"{}\"}} {}\n", label, status, count);
    for (std::size_t i = 0; i < kBucketSeconds.size(); ++i)
      times += fmt::format("mien_request_seconds_bucket{{{},le=\"{}\"}} {}\n", label, kBucketSeconds[i],
                           counts.within[i]);
    times += fmt::format(
        "mien_request_seconds_bucket{{{0},le=\"+Inf\"}} {1}\nmien_request_seconds_sum{{{0}}} {2}\n"
        "mien_request_seconds_count{{{0}}} {1}\n",
        label, counts.total, counts.seconds);
  }
  return totals + times;
}

std::string gauge_text(std::string_view name, std::string_view help, std::size_t value) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n{0} {2}\n", name, help, value);
}

}  // namespace mien::server
