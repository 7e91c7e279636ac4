#pragma once

#include <string>
#include <vector>

#include "inputs.h"
#include "mien/gallery.h"

namespace mien::cli {

/// The NAME of NAME.jpg or of NAME/.../any.jpg.
std::string name_in(const std::filesystem::path& relative);

/// Adds the pictures of a folder of LABEL/*, or of a CSV file of path,label, to `inputs`, which must be
/// empty. Returns a portrait for each.
std::vector<Portrait> add_labelled(const std::string& data, Inputs& inputs);

}  // namespace mien::cli
