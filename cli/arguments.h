#pragma once

#include <span>
#include <string>

#include "commands/commands.h"
#include "options.h"

namespace mien::cli {

/// Either a command to run with its options, or a text to print, such as the help.
struct Request {
  Command command = nullptr;
  Options options;
  std::string text;
};

/// Reads the words after the program's name. Throws on a usage error.
Request parse_arguments(std::span<char* const> words);

}  // namespace mien::cli
