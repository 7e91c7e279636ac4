#include <algorithm>

#include "base/error.h"
#include "mien/datasets.h"

namespace mien {
namespace {

/// The picture's name, with each run of digits padded with zeros to the same length.
std::string natural_sort_key(const Picture& picture) {
  constexpr std::size_t kDigits = 20;
  const std::string& name = picture.name();
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(kDigits - std::min(digits, kDigits), '0');
    key += name.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

}  // namespace

std::vector<Picture> find_frames(const std::filesystem::path& folder) {
  std::vector<Picture> frames;
  for (const auto& [path, error] : find_pictures(folder)) {
    if (!error.empty()) fail("{}: {}", path, error);
    frames.push_back(Picture::from_file(path));
  }
  std::ranges::stable_sort(frames, {}, natural_sort_key);
  return frames;
}

}  // namespace mien
