#include "models/fetch.h"

#include "base/error.h"
#include "base/process.h"

namespace mien::models {

std::vector<std::uint8_t> fetch(const std::string& url, std::size_t max_bytes) {
  Pipe output = Pipe::for_reading();
  // clang-format off
  Process curl({"curl",
                "--disable",  // A .curlrc could redirect or add to the output.
                "--silent", "--show-error", "--fail", "--globoff",
                "--proto", "=http,https,file",
                "--location", "--max-redirs", "5", "--proto-redir", "=http,https",
                "--connect-timeout", "20",
                "--speed-limit", "1000", "--speed-time", "30",
                "--url", url},
               "curl", {.output = &output.writer});
  // clang-format on
  output.writer = {};
  std::vector<std::uint8_t> bytes = output.reader.drain(max_bytes);
  if (bytes.size() > max_bytes) fail("it is larger than the limit of {} MiB", max_bytes >> 20);
  if (const std::string failure = curl.wait(); !failure.empty()) fail("{}", failure);
  return bytes;
}

}  // namespace mien::models
