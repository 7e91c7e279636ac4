#pragma once

#include "api/collection/extract_faces.h"
#include "mien/collection.h"

namespace mien::collection {

/// As `extract_faces`, through scouts. Throws unless each file gets its report, made as `pipeline` would
/// have.
void extract_remotely(engine::Pipeline& pipeline, std::span<const DiskFile* const> files,
                      const ExtractionSink& take, const Delegate& delegate);

}  // namespace mien::collection
