#pragma once

#include <nanobind/ndarray.h>

#include "from_python.h"

namespace mien::python {

/// Python's `Picture`: one of the library's, and the array whose memory it borrows.
struct HeldPicture {
  Picture picture;
  nb::ndarray<nb::ro> array;
  std::filesystem::path source;  ///< The open file that its bytes were read from; empty if none.
};

inline const Picture& picture_of(nb::handle held) { return nb::cast<const HeldPicture&>(held).picture; }

// These borrow from the lists, which only the call that made them can reach.
std::vector<Picture> pictures_of(const nb::list& held);
/// From tuples of name, picture, UID and e-mail address.
std::vector<Portrait> portraits_of(const nb::list& held);

/// Throws if an output is one of the open files that these pictures were read from. The library cannot check
/// that itself, because it sees only their bytes.
void check_sources(const nb::list& held, std::span<const std::filesystem::path> outputs);

}  // namespace mien::python
