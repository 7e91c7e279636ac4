#pragma once

#include "engine/pipeline/recognizer.h"

namespace mien::collection {

/// Whether the gallery has photos, and faces or groups that have not been compared with the others.
bool awaits_grouping(engine::Recognizer& recognizer);

/// Groups them. Others may read and write the gallery meanwhile, and what they change is grouped again. If
/// they do so time after time, that part is left to the next call.
void regroup(engine::Recognizer& recognizer);

}  // namespace mien::collection
