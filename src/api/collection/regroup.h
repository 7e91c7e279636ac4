#pragma once

#include "engine/pipeline/recognizer.h"

namespace mien::collection {

/// Whether the gallery has photos, and faces or groups that have not been compared with the others.
bool awaits_grouping(engine::Recognizer& recognizer);

/// Groups them, in one transaction. Others may read and write the gallery meanwhile.
void regroup(engine::Recognizer& recognizer);

}  // namespace mien::collection
