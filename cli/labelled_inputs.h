#pragma once

#include <string>
#include <vector>

#include "inputs.h"
#include "mien/gallery.h"

namespace mien::cli {

/// The NAME of NAME.jpg or of NAME/.../any.jpg.
std::string name_in(const std::filesystem::path& relative);

/// Adds the pictures of a folder of LABEL/*, or of a CSV file of path,label, to `inputs`, which must be
/// empty. Returns a portrait for each. With a `label_field`, labels are that part of the files' names, from
/// 1, and a list needs only paths.
std::vector<Portrait> add_labelled(const std::string& data, int label_field, Inputs& inputs);

}  // namespace mien::cli
