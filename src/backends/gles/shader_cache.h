#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mien::gles {

/// What a driver made of a shader.
struct Binary {
  std::uint32_t format = 0;
  std::vector<std::uint8_t> bytes;
};

/// A compiled shader's file in the user's cache, named by the digest of its driver and source. It holds the
/// digest of the rest, the format and the bytes. A cache that is missing, damaged or read-only costs only
/// time.
class CachedShader {
 public:
  CachedShader(const std::string& driver, const std::string& source);

  std::optional<Binary> read() const;
  void write(const Binary& binary) const;

 private:
  std::filesystem::path path_;  // Empty if the user has no cache.
};

}  // namespace mien::gles
