#pragma once

#include <span>

#include "commands/commands.h"

namespace mien::cli {

/// Reads the words after the program's name, and runs their command or prints the help. Throws on a usage
/// error.
Status run_command_line(std::span<char* const> words, Console& console);

}  // namespace mien::cli
