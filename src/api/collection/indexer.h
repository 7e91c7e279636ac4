#pragma once

#include "engine/pipeline/recognizer.h"
#include "mien/collection.h"

namespace mien::collection {

/// As Collection::index describes it.
IndexSummary index_photos(engine::Recognizer& recognizer, std::span<const std::filesystem::path> inputs,
                          const Reporting& reporting, const StoredPhotoSink& sink, const Delegate& delegate,
                          const IndexOptions& indexing);

}  // namespace mien::collection
