#include "commands/commands.h"

namespace mien::cli {

Status classify(const Options& options, Console& console) {
  Options detecting = options;
  detecting.engine.attributes.emplace(detecting.engine.attributes.begin(), options.operands[0]);
  detecting.operands.erase(detecting.operands.begin());
  return detect(detecting, console);
}

}  // namespace mien::cli
