#include "media/sidecar.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <tuple>

#include "base/error.h"
#include "base/file.h"
#include "base/partial_file.h"
#include "base/text.h"
#include "media/regions.h"

namespace mien::media {
namespace {

bool is_plain_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string without_extension(std::filesystem::path path) { return path.replace_extension(); }

std::string sidecar_of_stem(const std::string& stem) {
  for (const char* extension : {".xmp", ".XMP"}) {
    if (is_plain_file(stem + extension)) return stem + extension;
  }
  return {};
}

/// Tries the likely names, since listing the folder for each photo would take quadratic time.
bool has_namesake(const std::filesystem::path& photo) {
  const std::string stem = without_extension(photo) + '.';
  for (std::string extension :
       {"jpg",  "jpeg", "jpe",  "jfif", "png",  "webp", "pnm", "pbm", "pgm", "ppm", "heic",
        "heif", "hif",  "avif", "tif",  "tiff", "gif",  "bmp", "jxl", "jp2", "psd", "dng",
        "cr2",  "cr3",  "crw",  "nef",  "nrw",  "arw",  "sr2", "srf", "raf", "orf", "rw2",
        "rwl",  "pef",  "srw",  "x3f",  "3fr",  "iiq",  "raw", "mov", "mp4"}) {
    // In lower case, with a capital, and in upper case.
    for (const std::size_t capitals : {std::size_t{0}, std::size_t{1}, extension.size()}) {
      for (char& c : std::span(extension).first(capitals))
        c = c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
      std::error_code ignored;
      if (is_plain_file(stem + extension) && !std::filesystem::equivalent(stem + extension, photo, ignored))
        return true;
    }
  }
  return false;
}

}  // namespace

std::filesystem::path find_sidecar(const std::filesystem::path& photo) {
  if (std::string own = sidecar_of_stem(photo); !own.empty()) return own;
  const std::string stem = without_extension(photo);
  const std::string shared = sidecar_of_stem(stem);
  // a.png.xmp belongs to a.png, and not to a.png.jpg.
  return shared.empty() || shared == photo.native() || is_plain_file(stem) ? std::string() : shared;
}

std::filesystem::path sidecar_to_write(const std::filesystem::path& photo,
                                       const std::filesystem::path& found) {
  if (!found.empty() && (without_extension(found) == photo.native() || !has_namesake(photo))) return found;
  return photo.native() + ".xmp";
}

void write_sidecar(const std::filesystem::path& path, std::string_view packet) {
  struct stat old {};
  if (lstat(path.c_str(), &old) != 0) return write_file(path, bytes_of(packet));
  const auto check = [&](bool done) {
    if (!done) fail("{}: the file cannot be written ({})", path.string(), std::strerror(errno));
  };
  const bool is_link = S_ISLNK(old.st_mode);
  check(stat(path.c_str(), &old) == 0);

  std::error_code ignored;
  const PartialFile file(is_link ? std::filesystem::canonical(path, ignored) : path);
  const int number = open(file.temporary().c_str(), O_WRONLY | O_CLOEXEC);
  check(number >= 0);
  const Descriptor written(number);
  // Only root can give a file away, and some file systems have neither owners nor permissions.
  if (fchown(number, old.st_uid, old.st_gid) != 0) std::ignore = fchown(number, -1, old.st_gid);
  fchmod(number, old.st_mode & ALLPERMS);
  file.write(bytes_of(packet));
  check(fsync(number) == 0 || errno == EINVAL);  // What it replaces may be the only copy.
  file.finish();
}

}  // namespace mien::media
