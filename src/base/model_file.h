#pragma once

// The file format of all trained models: safetensors with a format name, a version and checksums.

#include <algorithm>

#include "base/error.h"
#include "base/safetensors.h"
#include "base/text.h"

namespace mien {

struct ModelFormat {
  const char* name;
  int version;
  const char* description;  ///< Follows "this is not" in an error message.
};

/// Metadata may hold any bytes: '%' is written as %25, and so is each byte above 127 of text that is not
/// UTF-8.
std::vector<std::uint8_t> encode_model_file(const ModelFormat& format, Safetensors content);

/// Reads and validates the values in a model file. Errors omit the file's name; the caller adds it.
class ModelFile {
 public:
  ModelFile(const ModelFormat& format, std::span<const std::uint8_t> bytes);

  std::string text(const std::string& key) const;

  template <typename Number>
  Number number(const std::string& key, Number least, Number most) const {
    const std::optional<Number> value = parse_number<Number>(text(key));
    if (!value || !(*value >= least && *value <= most)) refuse(key);
    return *value;
  }

  template <typename Enum>
  Enum choice(const std::string& key, std::span<const char* const> names) const {
    const auto found = std::ranges::find(names, text(key));
    if (found == names.end()) refuse(key);
    return static_cast<Enum>(found - names.begin());
  }

  /// Whether the file has the tensor, or has a checksum for it.
  bool has(const std::string& name) const;
  /// The length of one axis of a tensor, which must be from 1 to `most`.
  int length(const std::string& name, std::size_t axis, int most) const;
  /// Moves a tensor out, so each can be read only once.
  std::vector<float> tensor(const std::string& name, const std::vector<int>& shape);

  [[noreturn]] static void refuse(const std::string& key);

 private:
  Safetensors content_;
};

}  // namespace mien
