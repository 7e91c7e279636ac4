#include "models/fetch.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "base/error.h"
#include "base/passwords.h"
#include "base/process.h"

namespace mien::models {
namespace {

struct Response {
  std::vector<std::uint8_t> body;
  std::string failure;  ///< Empty on success.
  int status = 0;
  int retry_after = 0;  ///< The seconds that the server asks us to wait.
};

Response request(const std::string& url, std::size_t max_bytes) {
  Pipe output = Pipe::for_reading();
  // clang-format off
  Process curl({"curl",
                "--disable",  // A .curlrc could redirect or add to the output.
                "--silent", "--show-error", "--fail", "--globoff",
                "--proto", "=http,https,file",
                "--location", "--max-redirs", "5", "--proto-redir", "=http,https",
                "--connect-timeout", "20",
                "--speed-limit", "1000", "--speed-time", "30",
                "--write-out", "%{stderr}\n%{http_code} %header{retry-after}",
                "--url", url},
               "curl", {.output = &output.writer});
  // clang-format on
  output.writer = {};
  Response response{output.reader.drain(max_bytes)};
  if (response.body.size() > max_bytes) fail("it is larger than the limit of {} MiB", max_bytes >> 20);
  response.failure = hide_passwords_in(curl.wait(), url);
  const std::string said = curl.messages();
  std::sscanf(said.c_str() + (said.rfind('\n') + 1), "%3d %6d", &response.status, &response.retry_after);
  return response;
}

}  // namespace

// curl's own --retry would also repeat a stalled download, into a pipe that holds its first part already.
std::vector<std::uint8_t> fetch(const std::string& url, std::size_t max_bytes) {
  constexpr int kRetries = 3;
  constexpr int kLongestWait = 30;
  for (int retries = 0;; ++retries) {
    Response response = request(url, max_bytes);
    if (response.failure.empty()) return std::move(response.body);
    const bool is_transient = response.status == 429 || response.status / 100 == 5;
    if (!is_transient || retries == kRetries) fail("{}", response.failure);
    std::this_thread::sleep_for(
        std::chrono::seconds(std::clamp(response.retry_after, 1 << retries, kLongestWait)));
  }
}

}  // namespace mien::models
