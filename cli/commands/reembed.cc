#include "commands/commands.h"
#include "output/table.h"

namespace mien::cli {

Status reembed(const Options& options, Console& console) {
  const std::size_t faces =
      Collection::open(options.operands[0], options.engine).reembed(console.reporting());
  print_listing({{{"embedder"}, {"faces"}},
                 {{Value::text(options.engine.embedder), Value::integer(static_cast<std::int64_t>(faces))}}},
                options.format, console);
  return Status::kAllDone;
}

}  // namespace mien::cli
