#pragma once

// Each target reads one input. It may throw an Error; any other exception, crash or hang is a fault.

#include <cstdint>
#include <span>
#include <string>

namespace mien::fuzz {

using Bytes = std::span<const std::uint8_t>;

void bmp(Bytes bytes);
void cascade(Bytes bytes);
void espdl(Bytes bytes);
void form(Bytes bytes);
void jpeg(Bytes bytes);
void list(Bytes bytes);
void metadata(Bytes bytes);
void npy(Bytes bytes);
void onnx(Bytes bytes);
void picasa(Bytes bytes);
void plan(Bytes bytes);
void pnm(Bytes bytes);
void safetensors(Bytes bytes);
void tflite(Bytes bytes);
void vcard(Bytes bytes);
void xmp(Bytes bytes);
void y4m(Bytes bytes);

/// Writes a file in the current folder, and returns its name.
std::string saved(const std::string& name, Bytes bytes);

/// Aborts unless a promise holds.
void require(bool holds, const char* promise);

/// Changes one field of a protobuf message, at any depth, and keeps the lengths around it right.
std::string mutate_message(const std::string& message, unsigned seed);

/// An ONNX file that feeds the first output of one network into another.
std::string chain_networks(const std::string& first, const std::string& second, unsigned seed);

}  // namespace mien::fuzz
