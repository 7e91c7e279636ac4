#pragma once

#include "collection/intake.h"
#include "mien/collection.h"

namespace mien::collection {

/// As `take_in`, through scouts. Throws unless each file gets its report, made as `pipeline` would have.
void send_out(engine::Pipeline& pipeline, std::span<const DiskFile* const> files, const FindingSink& take,
              const Delegate& delegate);

}  // namespace mien::collection
