#pragma once

// What can be learnt of photos without opening them.

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "mien/collection.h"
#include "store/photos.h"

namespace mien::collection {

/// A picture's file, or a place where some may have been missed.
struct DiskFile {
  std::string path;   ///< Absolute.
  std::string error;  ///< The cause alone.
  store::FileStamp stamp;
  std::string sidecar_stamp;  ///< Empty if it has none.
  bool is_video = false;
};

DiskFile stat_photo(std::string path);

struct FileScan {
  std::vector<DiskFile> files;      ///< In input order, each once.
  std::vector<std::string> roots;   ///< The inputs that hold a picture.
  std::vector<std::string> vacant;  ///< The inputs that are missing, or are folders without a picture.
  std::set<std::string> excluded;
  std::set<std::string> companions;  ///< Raw files and clips that are left out in favour of their photos.
  std::size_t videos_passed_over = 0;
};

/// The path of the file or folder that a scan of this input lists.
std::string place_of_input(const std::filesystem::path& input);

FileScan scan_files(std::span<const std::filesystem::path> inputs, const IndexOptions& options);

/// The path under which a gallery keeps the file or folder that a user names. Links among an input's own
/// folders are resolved in it, and those below an input are not.
std::string stored_place(store::Database& database, const std::filesystem::path& place);

/// Whether there is certainly no such file. One that cannot be looked at is not gone.
bool is_gone(const std::string& path);

/// A volume is the nearest folder above a file that is a mount point or a link, and so may be another drive.
class Volumes {
 public:
  std::string of_file(const std::string& path);
  /// Whether a folder that was a volume still is one, and has anything in it.
  bool is_present(const std::string& volume);

 private:
  const std::string& of_folder(const std::filesystem::path& folder);

  std::map<std::string, std::string> volumes_;
  std::map<std::string, bool> presence_;
};

}  // namespace mien::collection
