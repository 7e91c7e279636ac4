#include <csignal>
#include <exception>
#include <new>

#include "arguments.h"
#include "console.h"

namespace mien::cli {
namespace {

Status run(std::span<char* const> words, Console& console) {
  Request request = parse_arguments(words);
  if (request.command == nullptr) {
    console.print(request.text);
    return Status::kAllDone;
  }
  console.set_quiet(request.options.quiet);
  request.options.engine.notice = [&](const std::string& message) { console.notice(message); };
  return request.command(request.options, console);
}

Status run_and_report_errors(std::span<char* const> words) {
  Console console;
  try {
    return run(words, console);
  } catch (const std::bad_alloc&) {
    console.fatal_error("there is not enough memory");
  } catch (const std::exception& error) {
    console.fatal_error(error.what());
  }
  return Status::kNothingDone;
}

}  // namespace
}  // namespace mien::cli

int main(int count, char** words) {
  std::signal(SIGPIPE, SIG_DFL);  // A closed pipe ends the program quietly, even if the parent ignores it.
  return static_cast<int>(mien::cli::run_and_report_errors({words + 1, words + count}));
}
