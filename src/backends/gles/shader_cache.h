#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mien::gles {

/// A shader as the driver compiled it.
struct Binary {
  std::uint32_t format = 0;
  std::vector<std::uint8_t> bytes;
};

/// A compiled shader's file in the user's cache, named by the digest of its driver and source. It holds a
/// checksum of the rest of the file, the binary's format and its bytes. A cache that is missing, damaged or
/// read-only costs only time.
class CachedShader {
 public:
  CachedShader(const std::string& driver, const std::string& source);

  std::optional<Binary> read() const;
  void write(const Binary& binary) const;

 private:
  std::filesystem::path path_;  // Empty if the user has no cache.
};

}  // namespace mien::gles
