#pragma once

#include <stdexcept>

#include "mien/export.h"

namespace mien {

/// The one exception that mien throws for bad input or an unusable device. It names the file and the cause.
class MIEN_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace mien
