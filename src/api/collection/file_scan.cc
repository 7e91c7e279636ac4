#include "api/collection/file_scan.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <unordered_set>

#include "api/collection/companions.h"
#include "base/error.h"
#include "base/file.h"
#include "engine/pictures/folders.h"
#include "media/image/file_kinds.h"
#include "media/sidecars/picasa.h"
#include "media/sidecars/takeout.h"
#include "media/xmp/sidecar.h"

namespace mien::collection {
namespace {

namespace fs = std::filesystem;

store::FileStamp stamp_of(const struct stat& status) {
  constexpr std::uint64_t kNanoseconds = 1'000'000'000;
  // It may wrap for a date centuries away.
  return {status.st_size,
          static_cast<std::int64_t>(kNanoseconds * status.st_mtim.tv_sec + status.st_mtim.tv_nsec)};
}

/// A pattern may match the whole path, or start at any name below `root`. A folder takes its files with it.
bool is_excluded(const std::string& path, const std::string& root, std::span<const std::string> patterns) {
  return std::ranges::any_of(patterns, [&](std::string pattern) {
    while (pattern.size() > 1 && pattern.ends_with('/')) pattern.pop_back();
    const auto matches = [&](const std::string& text, std::size_t start) {
      return fnmatch(text.c_str(), path.c_str() + start, FNM_LEADING_DIR | FNM_CASEFOLD) == 0;
    };
    if (pattern.find('/') != std::string::npos && matches(real_path(pattern), 0)) return true;
    if (pattern.starts_with("**/")) pattern.erase(0, 3);
    if (pattern.starts_with("*/") && matches(pattern, root.size())) return true;
    for (std::size_t slash = path.find('/', root.size()); slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
      if (matches(pattern, slash + 1)) return true;
    }
    return false;
  });
}

std::vector<FoundFile> files_of_input(const fs::path& input, const IndexOptions& options, FileScan& scan) {
  if (input.empty()) return {{"", "the file name is empty"}};
  const std::string place = place_of_input(input);
  std::error_code ignored;
  if (!fs::is_directory(input, ignored)) {
    if (fs::status(place, ignored).type() == fs::file_type::not_found) scan.vacant.push_back(place);
    const bool is_refused =
        !options.videos && media::has_video_extension(place) && fs::exists(place, ignored);
    return {{place, is_refused ? "this is a video; index it with --videos" : ""}};
  }
  std::vector<FoundFile> found = engine::find_pictures_and_videos(place);
  std::erase_if(found, [&](const FoundFile& file) {
    const fs::path photo = photo_of_companion(file.path);
    if (photo.empty() || is_excluded(photo, place, options.exclude)) return false;
    scan.companions.insert(file.path);
    return true;
  });
  if (!options.videos)
    scan.videos_passed_over += std::erase_if(found, [](const FoundFile& file) {
      return file.error.empty() && media::has_video_extension(file.path);
    });
  if (found.empty()) found.push_back({place, "the folder holds no pictures"});
  const bool has_picture =
      std::ranges::any_of(found, [](const FoundFile& file) { return file.error.empty(); });
  (has_picture ? scan.roots : scan.vacant).push_back(place);
  return found;
}

/// A bind mount has its parent's device number, and so must be asked about.
bool is_mount_point_or_link(const fs::path& folder) {
  struct statx own {};
  struct stat above {};
  if (statx(AT_FDCWD, folder.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE, &own) != 0 ||
      stat(folder.parent_path().c_str(), &above) != 0)
    return false;
  return S_ISLNK(own.stx_mode) || (own.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
         makedev(own.stx_dev_major, own.stx_dev_minor) != above.st_dev;
}

}  // namespace

DiskFile stat_photo(std::string path) {
  DiskFile file{std::move(path)};
  struct stat status {};
  if (stat(file.path.c_str(), &status) != 0) {
    file.error = errno == ENOENT ? "there is no such file or folder"
                                 : fmt::format("the file cannot be opened ({})", errno_message());
    return file;
  }
  if (!S_ISREG(status.st_mode)) file.error = "this is not an ordinary file";
  file.stamp = stamp_of(status);
  file.is_video = media::has_video_extension(file.path);
  if (file.is_video) return file;
  std::vector<fs::path> sidecars = media::find_sidecars(file.path);
  sidecars.insert(sidecars.end(), {media::find_picasa_file(file.path), media::find_takeout_file(file.path)});
  for (const fs::path& sidecar : sidecars) {
    if (sidecar.empty() || stat(sidecar.c_str(), &status) != 0) continue;
    file.sidecar_stamp += fmt::format("{}{} {}", file.sidecar_stamp.empty() ? "" : " ", status.st_size,
                                      stamp_of(status).modified);
  }
  return file;
}

std::string place_of_input(const fs::path& input) {
  std::error_code ignored;
  if (fs::is_directory(input, ignored)) return real_path(input);
  const fs::path named = input.has_filename() ? input : input.parent_path();
  return real_path(fs::absolute(named, ignored).parent_path()) / named.filename();
}

FileScan scan_files(std::span<const fs::path> inputs, const IndexOptions& options) {
  const std::vector<std::string>& exclude = options.exclude;
  FileScan result;
  std::unordered_set<std::string> seen;
  for (const fs::path& input : inputs) {
    const std::string root = exclude.empty() ? fs::path() : real_path(input);
    for (auto& [path, error] : files_of_input(input, options, result)) {
      if (!seen.insert(path).second) continue;
      if (is_excluded(path, path.size() > root.size() ? root : path.substr(0, path.rfind('/')), exclude)) {
        result.excluded.insert(std::move(path));
        continue;
      }
      result.files.push_back(error.empty() ? stat_photo(std::move(path))
                                           : DiskFile{std::move(path), std::move(error)});
    }
  }
  return result;
}

std::string stored_place(store::Database& database, const fs::path& place) {
  std::error_code ignored;
  fs::path whole = fs::absolute(place, ignored).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  for (fs::path input = whole; input.has_relative_path(); input = input.parent_path()) {
    const fs::path path =
        input == whole ? real_path(whole) : real_path(input) / whole.lexically_relative(input);
    if (store::has_photos_at(database, path)) return path;
  }
  return whole;
}

bool is_gone(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

std::string Volumes::of_file(const std::string& path) { return of_folder(fs::path(path).parent_path()); }

bool Volumes::is_present(const std::string& volume) {
  const auto [known, is_new] = presence_.try_emplace(volume);
  std::error_code error;
  if (is_new) known->second = of_folder(volume) == volume && !fs::is_empty(volume, error) && !error;
  return known->second;
}

const std::string& Volumes::of_folder(const fs::path& folder) {
  if (const auto known = volumes_.find(folder); known != volumes_.end()) return known->second;
  const fs::path parent = folder.parent_path();
  const bool is_volume = parent == folder || is_mount_point_or_link(folder);
  return volumes_.emplace(folder, is_volume ? folder.native() : of_folder(parent)).first->second;
}

}  // namespace mien::collection
