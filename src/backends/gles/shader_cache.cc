#include "backends/gles/shader_cache.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/sha256.h"

namespace mien::gles {
namespace {

constexpr int kCacheVersion = 1;
constexpr std::size_t kDigestBytes = 64;
constexpr std::size_t kHeadBytes = kDigestBytes + sizeof(Binary::format);
constexpr std::size_t kMaxCachedBytes = std::size_t{64} << 20U;

}  // namespace

CachedShader::CachedShader(const std::string& driver, const std::string& source) : path_(cache_folder()) {
  const std::string key = fmt::format("{}\n{}\n{}", kCacheVersion, driver, source);
  if (!path_.empty())
    path_ /= "shaders/" + sha256({reinterpret_cast<const std::uint8_t*>(key.data()), key.size()});
}

std::optional<Binary> CachedShader::read() const try {
  const std::vector<std::uint8_t> file = read_file(path_, kMaxCachedBytes);
  const std::span all(file);
  if (file.size() <= kHeadBytes ||
      !std::ranges::equal(all.first(kDigestBytes), sha256(all.subspan(kDigestBytes))))
    return std::nullopt;
  Binary binary = {.bytes = {file.begin() + kHeadBytes, file.end()}};
  std::memcpy(&binary.format, &file[kDigestBytes], sizeof(binary.format));
  return binary;
} catch (const Error&) {
  return std::nullopt;
}

void CachedShader::write(const Binary& binary) const try {
  if (path_.empty() || binary.bytes.empty()) return;
  std::vector<std::uint8_t> file(kHeadBytes + binary.bytes.size());
  std::memcpy(&file[kDigestBytes], &binary.format, sizeof(binary.format));
  std::ranges::copy(binary.bytes, &file[kHeadBytes]);
  std::ranges::copy(sha256(std::span(file).subspan(kDigestBytes)), file.begin());
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  write_file(path_, file);
} catch (const Error&) {
  return;
}

}  // namespace mien::gles
