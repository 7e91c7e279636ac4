#include "http/client.h"

#include <algorithm>

#include "base/error.h"
#include "base/passwords.h"
#include "base/process.h"
#include "base/text.h"

namespace mien::server {

Reply post(const std::string& address, const std::string& content_type, std::string_view body,
           std::chrono::seconds timeout) {
  constexpr std::size_t kMaxBytes = 16 << 20;
  Pipe input = Pipe::for_writing();
  Pipe settings = Pipe::for_reading();
  Pipe output = Pipe::for_reading();
  // Other users can read a command line, so the address, which may hold a secret, goes through a pipe.
  settings.writer.write_all(bytes_of(fmt::format("url = {}\n", address)));
  settings.writer = {};
  // clang-format off
  Process curl({"curl", "--disable", "--silent", "--show-error", "--globoff",
                "--proto", "=http,https",
                "--max-time", std::to_string(timeout.count()),
                "--header", "Content-Type: " + content_type, "--header", "Expect:",
                "--data-binary", "@-",
                "--write-out", "%{stderr}%{http_code}",
                "--config", "/dev/fd/3"},
               "curl", {&input.reader, &output.writer, &settings.reader});
  // clang-format on
  input.reader = {};
  output.writer = {};
  input.writer.write_all(bytes_of(body));  // curl reads it all before it connects.
  input.writer = {};
  const std::vector<std::uint8_t> answer = output.reader.drain(kMaxBytes);
  if (answer.size() > kMaxBytes)
    fail(kResource, "{}: the answer is larger than {} MiB", hide_password(address), kMaxBytes >> 20);
  if (const std::string failure = curl.wait(); !failure.empty())
    fail(kResource, "{}: {}", hide_password(address), hide_passwords_in(failure, address));
  return {parse_number<int>(curl.messages()).value_or(0), {answer.begin(), answer.end()}};
}

void check_address(std::string_view option, const std::string& address) {
  const std::string lower = lower_case(address);
  if ((!lower.starts_with("http://") && !lower.starts_with("https://")) ||
      std::ranges::any_of(address, [](unsigned char byte) { return byte <= ' '; }))
    fail("{} takes an address that begins with http:// or https:// and has no spaces", option);
}

}  // namespace mien::server
