#include <csignal>
#include <exception>
#include <new>

#include "arguments.h"
#include "console.h"

int main(int count, char** words) {
  std::signal(SIGPIPE, SIG_DFL);  // A closed pipe ends the program quietly, even if the parent ignores it.
  mien::cli::Console console;
  try {
    return static_cast<int>(mien::cli::run_command_line({words + 1, words + count}, console));
  } catch (const std::bad_alloc&) {
    console.fatal_error("there is not enough memory");
  } catch (const std::exception& error) {
    console.fatal_error(error.what());
  }
  return static_cast<int>(mien::cli::Status::kNothingDone);
}
