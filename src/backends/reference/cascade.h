#pragma once

#include <memory>

#include "compute/cascade.h"

namespace mien::reference {

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(compute::Cascade cascade);

}  // namespace mien::reference
