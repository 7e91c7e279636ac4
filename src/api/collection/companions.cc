#include "api/collection/companions.h"

#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>

#include "media/image/file_kinds.h"

namespace mien::collection {
namespace {

std::uint64_t read_big_endian(std::istream& file, int bytes) {
  std::uint64_t value = 0;
  for (int i = 0; i < bytes; ++i) value = value << 8U | static_cast<std::uint8_t>(file.get());
  return value;
}

/// Moves into the next box of this type, among the first few at one level of a QuickTime or MP4 file.
bool enter_box(std::istream& file, std::string_view type) {
  constexpr int kMostBoxes = 16;
  constexpr std::uint64_t kLargestBox = std::uint64_t{1} << 48U;
  for (int box = 0; box < kMostBoxes; ++box) {
    const std::streampos start = file.tellg();
    std::uint64_t size = read_big_endian(file, 4);
    std::string found(type.size(), ' ');
    file.read(found.data(), std::ssize(found));
    if (size == 1) size = read_big_endian(file, 8);
    if (!file || size > kLargestBox) return false;
    if (found == type) return true;
    file.seekg(start + static_cast<std::streamoff>(size));
  }
  return false;
}

/// By the movie header, since starting ffprobe for each clip would slow every run down.
bool is_short_movie(const std::filesystem::path& path) {
  constexpr std::uint64_t kLongestLivePhoto = 4;  // Seconds.
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;
  std::ifstream file(path, std::ios::binary);
  if (!enter_box(file, "moov") || !enter_box(file, "mvhd")) return false;
  const int time_bytes = read_big_endian(file, 1) == 1 ? 8 : 4;
  file.ignore(3 + 2 * time_bytes);  // Flags, and when it was made and changed.
  const std::uint64_t ticks_in_a_second = read_big_endian(file, 4);
  const std::uint64_t ticks = read_big_endian(file, time_bytes);
  return file && ticks > 0 && ticks <= kLongestLivePhoto * ticks_in_a_second;
}

}  // namespace

std::filesystem::path photo_of_companion(const std::filesystem::path& file) {
  const bool is_raw = media::has_raw_extension(file);
  if (!is_raw && !media::has_video_extension(file)) return {};
  std::filesystem::path photo = media::find_namesake_photo(file);
  if (!photo.empty() && !is_raw && !is_short_movie(file)) photo.clear();
  return photo;
}

}  // namespace mien::collection
