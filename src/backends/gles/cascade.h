#pragma once

#include "backends/gles/queue_context.h"

namespace mien::gles {

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(const compute::Cascade& cascade, Gpu& gpu);

}  // namespace mien::gles
