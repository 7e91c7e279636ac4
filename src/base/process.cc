#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "base/error.h"

namespace mien {
namespace {

constexpr off_t kMessagePart = 4096;

[[noreturn]] void fail_with(int error) { fail(kResource, "{}", std::generic_category().message(error)); }

}  // namespace

UniqueFd::UniqueFd(int number) : number_(number) {
  if (number < 0) fail_with(errno);
}

UniqueFd::~UniqueFd() {
  if (number_ >= 0) close(number_);
}

std::size_t UniqueFd::read_some(std::span<std::uint8_t> target) const {
  for (;;) {
    if (const ssize_t count = read(number_, target.data(), target.size()); count >= 0) return count;
    if (errno != EINTR) fail_with(errno);
  }
}

std::vector<std::uint8_t> UniqueFd::drain(std::size_t max_bytes) const {
  std::vector<std::uint8_t> bytes;
  std::array<std::uint8_t, 1 << 14> block{};
  for (std::size_t count = 1; count > 0 && bytes.size() <= max_bytes;) {
    count = read_some(block);
    bytes.insert(bytes.end(), block.data(), block.data() + count);
  }
  return bytes;
}

bool UniqueFd::write_all(std::span<const std::uint8_t> bytes) const {
  while (!bytes.empty()) {
    ssize_t count = send(number_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno == ENOTSOCK) count = write(number_, bytes.data(), bytes.size());
    if (count < 0 && (errno == EPIPE || errno == ECONNRESET)) return false;
    if (count < 0 && errno != EINTR) fail_with(errno);
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

Pipe Pipe::for_reading() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with(errno);
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);  // A larger pipe, if allowed, passes frames in fewer reads.
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Pipe Pipe::for_writing() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_with(errno);
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Process::Process(const std::vector<std::string>& command, std::string_view package, const Streams& streams)
    : name_(command[0]), messages_(memfd_create("messages", MFD_CLOEXEC)) {
  std::vector<char*> arguments;
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  // Duplicates the descriptors above their target numbers, so that one dup2 cannot overwrite the source of
  // another.
  const UniqueFd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  std::vector<UniqueFd> copies;
  for (const UniqueFd* stream : {streams.input, streams.output, &std::as_const(messages_), streams.third})
    copies.emplace_back(fcntl((stream != nullptr ? *stream : nothing).number(), F_DUPFD_CLOEXEC, 4));

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < std::ssize(copies); ++number)
    posix_spawn_file_actions_adddup2(&actions, copies[number].number(), number);
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id_, name_.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT)
    fail(kResource, "the {} program is not installed (apt-get install {})", name_, package);
  if (error != 0) fail(kResource, "{} cannot be started ({})", name_, std::generic_category().message(error));
}

Process::~Process() {
  if (id_ != 0) kill(-id_, SIGKILL);
  wait();
}

std::string Process::wait() {
  // The status is lost, and reads as 0, in a program that ignores SIGCHLD.
  while (id_ != 0 && waitpid(id_, &status_, 0) < 0 && errno == EINTR) continue;
  id_ = 0;
  if (status_ == 0) return {};
  if (WIFSIGNALED(status_)) return fmt::format("{} was ended by signal {}", name_, WTERMSIG(status_));
  const std::string said = messages();
  return said.empty() ? fmt::format("{} failed with status {}", name_, WEXITSTATUS(status_))
                      : said.substr(0, said.find('\n'));
}

std::string Process::messages() const {
  const auto part_at = [&](off_t start) {
    std::string text(kMessagePart, '\0');
    text.resize(std::max<ssize_t>(pread(messages_.number(), text.data(), kMessagePart, start), 0));
    return text;
  };
  return part_at(0) + part_at(std::max(kMessagePart, lseek(messages_.number(), 0, SEEK_END) - kMessagePart));
}

void Process::trim_messages() const {
  const off_t between = lseek(messages_.number(), 0, SEEK_END) - 2 * kMessagePart;
  if (between > 0)
    fallocate(messages_.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kMessagePart, between);
}

}  // namespace mien
