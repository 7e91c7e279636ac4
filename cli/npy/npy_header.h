#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mien::cli {

/// The Python dictionary near the start of a .npy file.
struct NpyHeader {
  std::string type;  ///< Byte order, kind and width, such as "<f4".
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

NpyHeader parse_npy_header(std::string_view text);

}  // namespace mien::cli
