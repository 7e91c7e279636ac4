#include "engine/pictures/folders.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "media/image/file_kinds.h"
#include "mien/datasets.h"
#include "mien/picture.h"

namespace mien {
namespace {

namespace fs = std::filesystem;

/// A depth-first walk below one folder, which enters no folder twice.
class Walk {
 public:
  using Filter = bool (*)(const fs::path&);

  Walk(const fs::path& root, Filter is_wanted, std::vector<FoundFile>& found)
      : is_wanted_(is_wanted), found_(found), real_root_(real_path(root)) {
    enter(root, real_root_);
  }

 private:
  void enter(const fs::path& folder, const fs::path& real) {
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator next(folder, error), end; !error && next != end; next.increment(error)) {
      const std::string name = next->path().filename();
      if (name == kDrawnMarker && real != real_root_) return;
      if (!media::is_clutter(name)) entries.push_back(*next);
    }
    if (error) found_.push_back({folder, fmt::format("the folder cannot be read ({})", error.message())});
    std::ranges::sort(entries, {},
                      [](const auto& entry) -> const std::string& { return entry.path().native(); });
    for (const fs::directory_entry& entry : entries) visit(entry, real);
  }

  void visit(const fs::directory_entry& entry, const fs::path& real_folder) {
    const fs::path& path = entry.path();
    std::error_code error;
    std::error_code ignored;
    if (entry.is_regular_file(error)) {
      if (is_wanted_(path)) found_.push_back({path});
    } else if (entry.is_directory(ignored)) {
      const bool is_link = entry.is_symlink(ignored);
      const fs::path real = is_link ? real_path(path) : real_folder / path.filename();
      if (!(is_link && leads_back(real)) && entered_.insert(real).second) enter(path, real);
    } else if (error && media::has_picture_extension(path)) {
      const char* fault = entry.is_symlink(ignored) ? "the link is broken" : "the file cannot be opened";
      found_.push_back({path, fmt::format("{} ({})", fault, error.message())});
    }
  }

  /// A link is not followed up to the root, nor to a folder that the walk reaches under its own name.
  bool leads_back(const fs::path& real) const {
    const auto is_clutter = [](const fs::path& part) { return media::is_clutter(part.native()); };
    return is_within(real_root_.native(), real.native()) ||
           (is_within(real.native(), real_root_.native()) &&
            std::ranges::none_of(real.lexically_relative(real_root_), is_clutter));
  }

  Filter is_wanted_;
  std::vector<FoundFile>& found_;
  fs::path real_root_;
  std::set<std::string> entered_;
};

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

std::vector<FoundFile> find_pictures(const fs::path& folder) {
  std::vector<FoundFile> found;
  const Walk walk(folder, is_picture, found);
  std::erase_if(found, [](const FoundFile& file) { return media::has_developed_twin(file.path); });
  if (found.empty()) found.push_back({folder, "the folder holds no pictures"});
  return found;
}

std::vector<FoundFile> engine::find_pictures_and_videos(const fs::path& folder) {
  std::vector<FoundFile> found;
  const Walk walk(
      folder, [](const fs::path& path) { return media::has_video_extension(path) || is_picture(path); },
      found);
  return found;
}

std::vector<std::string> find_videos(const fs::path& folder) {
  std::vector<FoundFile> found;
  const Walk walk(folder, media::has_video_extension, found);
  std::vector<std::string> videos;
  for (auto& [path, error] : found) {
    if (error.empty()) videos.push_back(std::move(path));
  }
  return videos;
}

bool is_video(const std::filesystem::path& path) { return media::has_video_extension(path); }

bool is_picture(const fs::path& path) { return media::is_meant_as_picture(path); }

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
