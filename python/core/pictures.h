#pragma once

#include <nanobind/ndarray.h>

#include "from_python.h"

namespace mien::python {

/// Python's `Picture`: one of the library's, and the array whose memory it borrows.
struct HeldPicture {
  Picture picture;
  nb::ndarray<nb::ro> array;
};

inline const Picture& picture_of(nb::handle held) { return nb::cast<const HeldPicture&>(held).picture; }

// These borrow from the lists, which only the call that made them can reach.
std::vector<Picture> pictures_of(const nb::list& held);
/// From tuples of name, picture, UID and e-mail address.
std::vector<Portrait> portraits_of(const nb::list& held);

}  // namespace mien::python
