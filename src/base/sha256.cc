#include "base/sha256.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <nettle/sha2.h>

#include <algorithm>

#include "base/process.h"
#include "base/sha256_lanes.h"

namespace mien {
namespace {

std::string digest_of(sha256_ctx& context) {
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&context, digest.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

/// Hashes what `context` has not yet seen of `bytes`.
std::string finish_digest(sha256_ctx& context, std::span<const std::uint8_t> bytes) {
  const std::span rest = bytes.subspan(context.count * SHA256_BLOCK_SIZE);
  if (!rest.empty()) sha256_update(&context, rest.size(), rest.data());
  return digest_of(context);
}

}  // namespace

std::string sha256(std::span<const std::uint8_t> bytes) {
  sha256_ctx context{};
  sha256_init(&context);
  return finish_digest(context, bytes);
}

std::string sha256_of_file(const std::filesystem::path& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  sha256_ctx context{};
  sha256_init(&context);
  std::vector<std::uint8_t> block(1 << 18);
  while (const std::size_t count = file.read_some(block)) sha256_update(&context, count, block.data());
  return digest_of(context);
}

std::array<std::string, 2> sha256_pair(std::span<const std::uint8_t> first,
                                       std::span<const std::uint8_t> second) {
  sha256_ctx a{};
  sha256_init(&a);
  sha256_ctx b = a;
  const std::size_t blocks = std::min(first.size(), second.size()) / SHA256_BLOCK_SIZE;
  if (compress_two_lanes({{{a.state, first.data()}, {b.state, second.data()}}}, blocks))
    a.count = b.count = blocks;
  return {finish_digest(a, first), finish_digest(b, second)};
}

}  // namespace mien
