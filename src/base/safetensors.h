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

/// Whether the bytes begin as such a file does.
bool is_safetensors(std::span<const std::uint8_t> bytes);

/// An error gives the cause alone, and the caller adds the name.
Safetensors decode_safetensors(std::span<const std::uint8_t> bytes);
std::vector<std::uint8_t> encode_safetensors(const Safetensors& content);

}  // namespace mien
