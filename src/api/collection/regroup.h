#pragma once

#include "api/collection/workshop.h"

namespace mien::collection {

/// Whether the gallery has photos, and faces or groups that have yet to look for their like.
bool awaits_grouping(Workshop& workshop);

/// Groups them, in one transaction. Others may read and write the gallery meanwhile.
void regroup(Workshop& workshop);

}  // namespace mien::collection
