#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mien/picture.h"

namespace mien::cli {

constexpr std::string_view kStandardInput = "-";

/// An input that is known to be bad before anything is decoded.
struct InputError {
  std::size_t position = 0;  ///< How many pictures come before it.
  std::string file;
  std::string cause;
};

/// The pictures that INPUT arguments stand for, in order.
class Inputs {
 public:
  explicit Inputs(std::span<const std::string> arguments = {});

  /// Adds a file, the pictures in and below a folder, or standard input.
  void add(const std::string& argument);
  void add_picture(Picture picture) { pictures_.push_back(std::move(picture)); }
  void add_error(std::string file, std::string cause);

  std::span<const Picture> pictures() const { return pictures_; }
  std::span<const InputError> errors() const { return errors_; }
  /// The arguments that are folders.
  std::span<const std::filesystem::path> folders() const { return folders_; }

 private:
  void add_stream(const std::string& name);

  std::vector<Picture> pictures_;
  std::vector<InputError> errors_;
  std::vector<std::filesystem::path> folders_;
  std::optional<Picture> standard_input_;
};

}  // namespace mien::cli
