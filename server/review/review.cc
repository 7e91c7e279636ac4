#include "commands/commands.h"
#include "fail.h"

namespace mien::cli {

Status review(const Options& /*options*/, Console& /*console*/) { fail("the editor is not built yet"); }

}  // namespace mien::cli
