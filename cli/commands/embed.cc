#include "commands/commands.h"
#include "mien/engine.h"
#include "output/result_printer.h"

namespace mien::cli {

Status embed(const Options& options, Console& console) {
  const Engine engine(options.engine);
  const Inputs inputs(options.operands);
  ResultPrinter printer(inputs, {.embedding = true}, options, console);
  engine.embed(inputs.pictures(), printer.sink());
  return printer.finish();
}

}  // namespace mien::cli
