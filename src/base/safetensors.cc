#include "base/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/portable.h"

namespace mien {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kLengthBytes = 8;
constexpr std::uint64_t kMaxHeaderBytes = 1 << 23;
constexpr const char* kMetadata = "__metadata__";

std::uint64_t header_length(std::span<const std::uint8_t> bytes) {
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  return length;
}

/// A valid header nests three levels deep. Each level costs the parser memory, so the depth is checked first.
void check_nesting(std::span<const std::uint8_t> text) {
  constexpr int kMaxDepth = 8;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::uint8_t c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == '[' || c == '{')) ++depth;
    if (!quoted && (c == ']' || c == '}')) --depth;
    if (depth > kMaxDepth) fail("the file's header is nested deeper than the limit of {}", kMaxDepth);
  }
}

/// Accepts only unsigned integers. The JSON library would cast any other number, which is undefined if it is
/// out of range.
std::vector<std::uint64_t> whole_numbers(const json& list) {
  if (!list.is_array() ||
      !std::all_of(list.begin(), list.end(), [](const json& each) { return each.is_number_unsigned(); }))
    fail("the file is damaged (a tensor's shape or place is not in whole numbers)");
  return list.get<std::vector<std::uint64_t>>();
}

/// `unread` keeps overlapping tensors from taking more memory than the file.
Safetensors::Tensor decode_tensor(const json& entry, std::span<const std::uint8_t> data,
                                  std::size_t& unread) {
  if (entry.at("dtype").get<std::string>() != "F32") fail("a tensor is not of float32");
  const std::vector<std::uint64_t> offsets = whole_numbers(entry.at("data_offsets"));
  if (offsets.size() != 2) fail("the file is damaged (a tensor needs two offsets)");
  const std::uint64_t begin = offsets[0];
  const std::uint64_t end = offsets[1];
  if (end > data.size()) fail("the file is cut off");
  if (begin > end || end - begin > unread) fail("the file is damaged (its tensors overlap)");
  unread -= end - begin;

  Safetensors::Tensor tensor;
  double size = sizeof(float);
  for (const auto side : whole_numbers(entry.at("shape"))) {
    if (side > std::numeric_limits<int>::max()) fail("the file is damaged (a tensor is too large)");
    tensor.shape.push_back(static_cast<int>(side));
    size *= static_cast<double>(side);
  }
  if (size != static_cast<double>(end - begin))
    fail("the file is damaged (a tensor's shape and size differ)");
  tensor.values.resize((end - begin) / sizeof(float));
  std::ranges::copy(data.subspan(begin, end - begin), reinterpret_cast<std::uint8_t*>(tensor.values.data()));
  return tensor;
}

}  // namespace

bool is_safetensors(std::span<const std::uint8_t> bytes) {
  return bytes.size() > kLengthBytes && bytes[kLengthBytes] == '{' && header_length(bytes) <= kMaxHeaderBytes;
}

Safetensors decode_safetensors(std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) fail("the file is empty");
  const bool has_header = bytes.size() > kLengthBytes && bytes[kLengthBytes] == '{';
  const std::uint64_t length = has_header ? header_length(bytes) : 0;
  if (length > kMaxHeaderBytes && length < bytes.size())
    fail("the file's header is larger than the limit of {} MiB", kMaxHeaderBytes >> 20);
  if (!is_safetensors(bytes)) fail("this is not a safetensors file");
  if (length > bytes.size() - kLengthBytes) fail("the file is cut off");
  const std::span text = bytes.subspan(kLengthBytes, length);
  const std::span data = bytes.subspan(kLengthBytes + length);
  check_nesting(text);

  Safetensors content;
  std::size_t unread = data.size();
  try {
    const json header = json::parse(text.begin(), text.end());
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadata) {
        entry.get_to(content.metadata);
      } else {
        content.tensors[name] = decode_tensor(entry, data, unread);
      }
    }
  } catch (const json::exception&) {
    fail("the file is damaged (its header cannot be read)");
  }
  return content;
}

std::vector<std::uint8_t> encode_safetensors(const Safetensors& content) {
  json header = {{kMetadata, content.metadata}};
  std::size_t size = 0;
  for (const auto& [name, tensor] : content.tensors) {
    const std::size_t end = size + tensor.values.size() * sizeof(float);
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {size, end}}};
    size = end;
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), kLengthBytes), ' ');
  const std::uint64_t length = text.size();

  std::vector<std::uint8_t> bytes(kLengthBytes + length + size);
  std::memcpy(bytes.data(), &length, kLengthBytes);
  auto next = std::ranges::copy(text, bytes.begin() + kLengthBytes).out;
  for (const auto& [name, tensor] : content.tensors) {
    next = std::copy_n(reinterpret_cast<const std::uint8_t*>(tensor.values.data()),
                       tensor.values.size() * sizeof(float), next);
  }
  return bytes;
}

}  // namespace mien
