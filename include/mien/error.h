#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "mien/export.h"

namespace mien {

/// The one exception that mien throws for bad input or an unusable device. It names the file and the cause.
class MIEN_API Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    kBadInput,  ///< An argument or a file's content is wrong, damaged or past a limit.
    kNotFound,  ///< A file, folder, model, person, group or face does not exist.
    kConflict,  ///< The request clashes with what exists: a locked gallery, other models, a file to keep.
    kResource,  ///< Memory, the disk, a device, a library, a program or a stream has failed or is missing.
    kInternal,  ///< A fault of mien or of a library that it calls.
    kTooLarge,  ///< A picture has more pixels than `Picture::limited_to` allows.
  };

  using std::runtime_error::runtime_error;
  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_ = Kind::kBadInput;
};

}  // namespace mien
