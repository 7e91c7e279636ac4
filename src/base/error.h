#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "mien/error.h"

namespace mien {

/// A fault of the installation, not of the input.
class MissingLibrary : public Error {
 public:
  explicit MissingLibrary(const std::string& message) : Error(Kind::kResource, message) {}
};

inline constexpr Error::Kind kNotFound = Error::Kind::kNotFound;
inline constexpr Error::Kind kConflict = Error::Kind::kConflict;
inline constexpr Error::Kind kResource = Error::Kind::kResource;
inline constexpr Error::Kind kInternal = Error::Kind::kInternal;

/// The description of `errno`.
inline std::string errno_message() { return std::generic_category().message(errno); }

/// Throws an Error with a formatted message.
template <typename... Args>
[[noreturn]] void fail(Error::Kind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

/// Throws an Error for bad input.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `work`, and puts `subject` (a file or a layer) in front of the message of any Error.
/// A MissingLibrary stays one.
template <typename Work>
auto with_context(std::string_view subject, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const MissingLibrary& error) {
    throw MissingLibrary(fmt::format("{}: {}", subject, error.what()));
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", subject, error.what());
  }
}

}  // namespace mien
