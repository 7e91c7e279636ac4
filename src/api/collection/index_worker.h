#pragma once

#include "api/collection/extract_faces.h"
#include "mien/collection.h"

namespace mien::collection {

/// As `extract_faces`, through scouts. Throws unless each file gets a report that was made with the same
/// models and options.
void extract_remotely(engine::ModelSet& models, std::span<const DiskFile* const> files,
                      const ExtractionSink& take, const Delegate& delegate);

}  // namespace mien::collection
