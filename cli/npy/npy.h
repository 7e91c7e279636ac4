#pragma once

#include <filesystem>

#include "mien/network.h"

// NumPy's file format for one array.

namespace mien::cli {

/// Reads floats or integers of any width, byte order and memory order, as row-major float32.
Tensor read_npy(const std::filesystem::path& path);

void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace mien::cli
