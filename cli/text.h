#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// File names and labels can hold any bytes. These functions escape them for terminals, JSON and CSV.

namespace mien::cli {

/// For a terminal: control characters and bytes that are not UTF-8 become escapes such as \x1b.
std::string printable(std::string_view text);

/// A JSON string. A byte that is not UTF-8 becomes one of \udc80 to \udcff, as in Python's file names.
std::string json_string(std::string_view text);

/// A quoted CSV field. An apostrophe goes before text that a spreadsheet would take for a formula.
std::string csv_string(std::string_view text);

/// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

/// With the ASCII letters in lower case.
std::string lower_case(std::string text);

/// Without the white space around it, as the gallery stores a name.
std::string trimmed(const std::string& text);

/// A message without the "FILE: " that it may begin with.
std::string_view without_file_prefix(std::string_view message, const std::string& file);

/// "1 face", "2 faces".
std::string counted(std::size_t count, std::string_view one, std::string_view many);

}  // namespace mien::cli
