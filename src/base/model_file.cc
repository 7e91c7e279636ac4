#include "base/model_file.h"

#include <charconv>
#include <cmath>

#include "base/sha256.h"
#include "base/unicode.h"

namespace mien {
namespace {

std::string checksum_key(const std::string& name) { return name + "_sha256"; }

std::string checksum_of(const std::vector<float>& values) {
  return sha256({reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(float)});
}

std::string escaped(const std::string& text) {
  const bool valid = is_utf8(text);
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    result += c == '%' || (!valid && byte > 127) ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return result;
}

}  // namespace

std::vector<std::uint8_t> encode_model_file(const ModelFormat& format, Safetensors content) {
  for (auto& [key, value] : content.metadata) value = escaped(value);
  content.metadata["format"] = format.name;
  content.metadata["version"] = fmt::to_string(format.version);
  for (const auto& [name, tensor] : content.tensors)
    content.metadata[checksum_key(name)] = checksum_of(tensor.values);
  return encode_safetensors(content);
}

ModelFile::ModelFile(const ModelFormat& format, std::span<const std::uint8_t> bytes)
    : content_(decode_safetensors(bytes)) {
  if (content_.metadata["format"] != format.name) fail("this is not {}", format.description);
  if (const int version = number("version", 1, INT32_MAX); version > format.version)
    fail("the model's format is version {}, and this mien reads up to {}; upgrade mien", version,
         format.version);
}

std::string ModelFile::text(const std::string& key) const {
  if (!content_.metadata.contains(key)) refuse(key);
  const std::string& written = content_.metadata.at(key);
  std::string result;
  for (std::size_t i = 0; i < written.size(); ++i) {
    auto byte = static_cast<unsigned char>(written[i]);
    if (byte == '%') {
      const char* digits = &written[i + 1];
      if (i + 2 >= written.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
        refuse(key);
      i += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

bool ModelFile::has(const std::string& name) const {
  return content_.tensors.contains(name) || content_.metadata.contains(checksum_key(name));
}

int ModelFile::length(const std::string& name, std::size_t axis, int most) const {
  if (!content_.tensors.contains(name)) refuse(name);
  const std::vector<int>& shape = content_.tensors.at(name).shape;
  if (axis >= shape.size() || shape[axis] < 1 || shape[axis] > most) refuse(name);
  return shape[axis];
}

std::vector<float> ModelFile::tensor(const std::string& name, const std::vector<int>& shape) {
  Safetensors::Tensor& found = content_.tensors[name];
  if (found.shape != shape || !std::ranges::all_of(found.values, [](float v) { return std::isfinite(v); }))
    refuse(name);
  const auto checksum = content_.metadata.find(checksum_key(name));
  if (checksum != content_.metadata.end() && checksum->second != checksum_of(found.values))
    fail("the model is damaged (the checksum of its {} differs)", name);
  return std::move(found.values);
}

void ModelFile::refuse(const std::string& key) {
  fail("the model is damaged (its {} is missing or wrong)", key);
}

}  // namespace mien
