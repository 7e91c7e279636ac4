#pragma once

// Child processes, and the pipes to them.

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace mien {

/// Owns a file descriptor, or nothing.
class UniqueFd {
 public:
  UniqueFd() = default;
  /// Throws errno's message if the number is negative.
  explicit UniqueFd(int number);
  UniqueFd(UniqueFd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    // Clang 14 never destroys a parameter by value in `fd = {}`, which would leave a pipe open.
    UniqueFd old(std::move(other));
    std::swap(number_, old.number_);
    return *this;
  }
  ~UniqueFd();

  int number() const { return number_; }

  /// Reads what is available, waiting for at least one byte. Returns 0 at the end, and throws on failure.
  std::size_t read_some(std::span<std::uint8_t> target) const;
  /// Reads to the end, or until it has more than `max_bytes`.
  std::vector<std::uint8_t> drain(std::size_t max_bytes) const;
  /// Returns false if the other end of a `Pipe::for_writing` is closed. Throws on any other failure.
  bool write_all(std::span<const std::uint8_t> bytes) const;

 private:
  int number_ = -1;
};

struct Pipe {
  UniqueFd reader;
  UniqueFd writer;

  static Pipe for_reading();
  /// Writing to it never raises SIGPIPE.
  static Pipe for_writing();
};

/// A child process, which does not outlive this object. It has its own process group, so that only we signal
/// it.
class Process {
 public:
  /// Null stands for /dev/null.
  struct Streams {
    const UniqueFd* input = nullptr;
    const UniqueFd* output = nullptr;
    const UniqueFd* third = nullptr;  ///< Its descriptor 3.
  };

  /// No shell sees the arguments. `package` is what to install if the program is missing.
  Process(const std::vector<std::string>& command, std::string_view package, const Streams& streams);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Waits for it to exit. Returns why it failed, or an empty string.
  std::string wait();
  /// The start and the end of its standard error.
  std::string messages() const;
  /// Frees the memory of what lies between those, for a process that runs for long.
  void trim_messages() const;

 private:
  std::string name_;
  UniqueFd messages_;
  pid_t id_ = 0;
  int status_ = 0;
};

}  // namespace mien
