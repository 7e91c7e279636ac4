#include "models/fetch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace mien::models {
namespace {

constexpr std::size_t kMaxMessageBytes = 1000;

std::string cause(int number) { return std::generic_category().message(number); }

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) fail("curl cannot be started ({})", cause(errno));
  }
  ~Pipe() {
    close(ends_[0]);
    close_writer();
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  int writer() const { return ends_[1]; }
  void close_writer() {
    if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
  }

  /// Reads to the end, or until there is more than `max_bytes`.
  std::vector<std::uint8_t> drain(std::size_t max_bytes) {
    std::vector<std::uint8_t> bytes;
    std::array<std::uint8_t, 1 << 14> block{};
    while (bytes.size() <= max_bytes) {
      const ssize_t count = read(ends_[0], block.data(), block.size());
      if (count == 0) break;
      if (count > 0) bytes.insert(bytes.end(), block.data(), block.data() + count);
      if (count < 0 && errno != EINTR) fail("curl's output cannot be read ({})", cause(errno));
    }
    return bytes;
  }

 private:
  std::array<int, 2> ends_{};
};

/// A running curl, which does not outlive this object.
class Curl {
 public:
  Curl(const std::string& url, Pipe& output, Pipe& messages) {
    // clang-format off
    const auto arguments = std::to_array<const char*>({
        "curl",
        "--disable",  // A .curlrc could redirect or add to the output.
        "--silent", "--show-error", "--fail", "--globoff",
        "--proto", "=http,https,file",
        "--location", "--max-redirs", "5", "--proto-redir", "=http,https",
        "--connect-timeout", "20",
        "--speed-limit", "1000", "--speed-time", "30",
        "--url", url.c_str(),
        nullptr});
    // clang-format on
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.writer(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages.writer(), STDERR_FILENO);
    const int error =
        posix_spawnp(&id_, "curl", &actions, nullptr, const_cast<char* const*>(arguments.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOENT) fail("the curl program is not installed (the package is curl)");
    if (error != 0) fail("curl cannot be started ({})", cause(error));
    output.close_writer();
    messages.close_writer();
  }
  ~Curl() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    wait();
  }
  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;

  /// The status as waitpid gives it. It is lost, and reads as 0, in a program that ignores SIGCHLD.
  int wait() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    return status;
  }

 private:
  pid_t id_ = 0;
};

}  // namespace

std::vector<std::uint8_t> fetch(const std::string& url, std::size_t max_bytes) {
  Pipe output;
  Pipe messages;
  Curl curl(url, output, messages);
  std::vector<std::uint8_t> bytes = output.drain(max_bytes);
  if (bytes.size() > max_bytes) fail("it is larger than the limit of {} MiB", max_bytes >> 20);
  // A silent curl says too little to fill the pipe while its output is being read.
  const std::vector<std::uint8_t> said = messages.drain(kMaxMessageBytes);
  const int status = curl.wait();
  if (status == 0) return bytes;
  if (WIFSIGNALED(status)) fail("curl was ended by signal {}", WTERMSIG(status));
  if (said.empty()) fail("curl failed with status {}", WEXITSTATUS(status));
  fail("{}", std::string(said.begin(), std::ranges::find(said, '\n')));
}

}  // namespace mien::models
