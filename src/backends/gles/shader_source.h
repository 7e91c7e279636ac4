#pragma once

#include "backends/gles/launch.h"

namespace mien::gles {

/// The whole text for the compiler, with the files that the shader includes.
std::string source_of(const Shader& shader);

}  // namespace mien::gles
