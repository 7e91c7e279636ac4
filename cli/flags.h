#pragma once

#include <CLI/App.hpp>

#include "options.h"

namespace mien::cli {

/// Adds the options of some OptionSet bits to a parser, which stores their values in `options`.
void declare_options(CLI::App& parser, unsigned sets, Options& options);

}  // namespace mien::cli
