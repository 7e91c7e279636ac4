#pragma once

#include <CLI/App.hpp>

#include "options.h"

namespace mien::cli {

/// Declares the options that `sets`, a mask of OptionSet bits, selects. Parsing stores them in `options`.
void declare_options(CLI::App& parser, unsigned sets, Options& options);

}  // namespace mien::cli
