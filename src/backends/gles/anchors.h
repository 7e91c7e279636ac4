#pragma once

#include "backends/gles/station.h"

namespace mien::gles {

std::vector<compute::Candidate> find_candidates(Station& station, const compute::AnchorHead& head,
                                                compute::Address outputs);

}  // namespace mien::gles
