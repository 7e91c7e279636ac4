// The commands that talk to a network are in a program of their own, mien-server. Its libraries would slow
// the start of every other command.

#include <unistd.h>

#include "commands/commands.h"
#include "fail.h"

namespace mien::cli {
namespace {

[[noreturn]] void hand_over(const Options& options) {
  std::string program =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "libexec/mien-server";
  std::vector<char*> words = {program.data()};
  words.insert(words.end(), options.words.begin(), options.words.end());
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  fail("{} cannot be started ({})", program, errno_message());
}

}  // namespace

Status review(const Options& options, Console& /*console*/) { hand_over(options); }
Status serve(const Options& options, Console& /*console*/) { hand_over(options); }
Status watch(const Options& options, Console& /*console*/) { hand_over(options); }

}  // namespace mien::cli
