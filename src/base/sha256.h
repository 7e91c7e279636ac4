#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace mien {

/// The digest as 64 lower-case hexadecimal digits.
std::string sha256(std::span<const std::uint8_t> bytes);

/// The same of a file of any size. Errors omit its name.
std::string sha256_of_file(const std::filesystem::path& path);

/// The digests of two inputs. A processor with SHA instructions takes little longer for both than for one.
std::array<std::string, 2> sha256_pair(std::span<const std::uint8_t> first,
                                       std::span<const std::uint8_t> second);

}  // namespace mien
