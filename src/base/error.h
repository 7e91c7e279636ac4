#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "mien/error.h"

namespace mien {

/// A fault of the installation, not of the input.
class MissingLibrary : public Error {
 public:
  using Error::Error;
};

/// Throws an Error with a formatted message.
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
    fail("{}: {}", subject, error.what());
  }
}

}  // namespace mien
