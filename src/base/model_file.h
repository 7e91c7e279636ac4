#pragma once

// What all trained models' files share: safetensors with a format's name, its version and checksums.

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/safetensors.h"

namespace mien {

struct ModelFormat {
  const char* name;
  int version;
  const char* description;  ///< Completes "this is not".
};

/// Metadata may hold any bytes: '%' is written as %25, and so is each byte above 127 of text that is not
/// UTF-8.
std::vector<std::uint8_t> encode_model_file(const ModelFormat& format, Safetensors content);

/// Takes checked values out of a file. An error gives the cause alone, and the caller adds the name.
class ModelFile {
 public:
  ModelFile(const ModelFormat& format, std::span<const std::uint8_t> bytes);

  std::string text(const std::string& key) const;

  template <typename Number>
  Number number(const std::string& key, Number least, Number most) const {
    const std::string digits = text(key);
    Number value{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || !(value >= least && value <= most))
      refuse(key);
    return value;
  }

  template <typename Enum>
  Enum choice(const std::string& key, std::span<const char* const> names) const {
    const auto found = std::ranges::find(names, text(key));
    if (found == names.end()) refuse(key);
    return static_cast<Enum>(found - names.begin());
  }

  /// Whether the file has the tensor, or at least should have.
  bool has(const std::string& name) const;
  /// Of one axis of a tensor: from 1 to `most`.
  int length(const std::string& name, std::size_t axis, int most) const;
  /// Each can be taken once.
  std::vector<float> tensor(const std::string& name, const std::vector<int>& shape);

  [[noreturn]] static void refuse(const std::string& key);

 private:
  Safetensors content_;
};

}  // namespace mien
