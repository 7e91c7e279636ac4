#include "commands/commands.h"

namespace mien::cli {
Status serve(const Options&, Console&) { return Status::kNothingDone; }
}
