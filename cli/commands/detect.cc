#include "commands/commands.h"
#include "mien/engine.h"
#include "output/result_printer.h"

namespace mien::cli {

Status detect(const Options& options, Console& console) {
  const Engine engine(options.engine);
  const Inputs inputs(options.operands);
  ResultPrinter printer(inputs, {}, options, console);
  engine.detect(inputs.pictures(), printer.sink());
  return printer.finish();
}

}  // namespace mien::cli
