#include "commands.h"
#include "mien/engine.h"
#include "report.h"

namespace mien::cli {

Status detect(const Options& options, Console& console) {
  const Engine engine(options.engine);
  const Inputs inputs(options.operands);
  Report report(inputs, {}, options, console);
  engine.detect(inputs.pictures(), report.sink());
  return report.finish();
}

}  // namespace mien::cli
