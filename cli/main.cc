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
  request.options.engine.notice = [&](const std::string& news) { console.notice(news); };
  return request.command(request.options, console);
}

Status run_or_explain(std::span<char* const> words) {
  Console console;
  try {
    return run(words, console);
  } catch (const std::bad_alloc&) {
    console.abandon("there is not enough memory");
  } catch (const std::exception& error) {
    console.abandon(error.what());
  }
  return Status::kNothingDone;
}

}  // namespace
}  // namespace mien::cli

int main(int count, char** words) {
  std::signal(SIGPIPE, SIG_DFL);  // A closed pipe ends the program quietly, even if its parent ignores them.
  return static_cast<int>(mien::cli::run_or_explain({words + 1, words + count}));
}
