#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace mien {

/// The content of a safetensors file whose tensors are all float32.
struct Safetensors {
  struct Tensor {
    std::vector<int> shape;
    std::vector<float> values;
  };

  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

/// Whether the bytes begin like a safetensors file.
bool is_safetensors(std::span<const std::uint8_t> bytes);

/// Errors omit the file's name; the caller adds it.
Safetensors decode_safetensors(std::span<const std::uint8_t> bytes);
std::vector<std::uint8_t> encode_safetensors(const Safetensors& content);

}  // namespace mien
