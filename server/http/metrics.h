#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace mien::server {

/// Counts requests and their times, for Prometheus. Threads may share it.
class RequestMetrics {
 public:
  /// `route` is a method and a pattern, never a path that was asked for.
  void count(const std::string& route, int status, double seconds);
  std::string text();

 private:
  static constexpr std::array kBucketSeconds = {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 10.};

  struct Counts {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, kBucketSeconds.size()> within{};
    std::uint64_t total = 0;
    double seconds = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Counts> routes_;
};

/// One gauge, in Prometheus's text format.
std::string gauge_text(std::string_view name, std::string_view help, std::size_t value);

}  // namespace mien::server
