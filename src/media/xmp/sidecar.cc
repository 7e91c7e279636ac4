#include "media/xmp/sidecar.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <tuple>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "media/image/file_kinds.h"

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

constexpr XmpName kOrientation = {"http://ns.adobe.com/tiff/1.0/", "tiff", "Orientation"};
constexpr XmpName kForExtension = {"http://ns.adobe.com/photoshop/1.0/", "photoshop", "SidecarForExtension"};

bool is_named_for(const std::filesystem::path& sidecar, const std::filesystem::path& photo) {
  return without_extension(sidecar) == photo.native();
}

/// In lower case, and in one spelling for each format.
std::string plain_extension(const std::string& extension) {
  const std::string lower = lower_case(extension);
  return lower == ".jpeg" || lower == ".jpe" ? ".jpg"
         : lower == ".tiff"                  ? ".tif"
         : lower == ".heif"                  ? ".heic"
                                             : lower;
}

/// That of the file which an a.xmp says it describes; empty if it does not say.
std::string stated_extension(const Xmp& xmp) {
  constexpr XmpName kRawFileName = {"http://ns.adobe.com/camera-raw-settings/1.0/", "crs", "RawFileName"};
  if (const std::string stated = xmp.text(kForExtension).value_or(""); !stated.empty())
    return plain_extension(stated.starts_with('.') ? stated : '.' + stated);
  return plain_extension(std::filesystem::path(xmp.text(kRawFileName).value_or("")).extension());
}

void replace_sidecar(const std::filesystem::path& path, std::string_view packet) {
  struct stat old {};
  if (lstat(path.c_str(), &old) != 0) return write_file(path, bytes_of(packet));
  const auto check = [&](bool done) {
    if (!done) fail(kResource, "{}: the file cannot be written ({})", path.string(), errno_message());
  };
  const bool is_link = S_ISLNK(old.st_mode);
  check(stat(path.c_str(), &old) == 0);

  std::error_code ignored;
  const AtomicFile file(is_link ? std::filesystem::canonical(path, ignored) : path);
  const int number = open(file.temporary().c_str(), O_WRONLY | O_CLOEXEC);
  check(number >= 0);
  const UniqueFd written(number);
  // Only root can give a file away, and some file systems have neither owners nor permissions.
  if (fchown(number, old.st_uid, old.st_gid) != 0) std::ignore = fchown(number, -1, old.st_gid);
  fchmod(number, old.st_mode & ALLPERMS);
  file.write(bytes_of(packet));
  check(fsync(number) == 0 || errno == EINVAL);  // What it replaces may be the only copy.
  file.finish();
}

}  // namespace

std::vector<std::filesystem::path> find_sidecars(const std::filesystem::path& photo) {
  std::vector<std::filesystem::path> found;
  if (photo.empty()) return found;
  if (std::string own = sidecar_of_stem(photo); !own.empty()) found.emplace_back(std::move(own));
  const std::string stem = without_extension(photo);
  const std::string shared = sidecar_of_stem(stem);
  // a.png.xmp belongs to a.png, and not to a.png.jpg.
  if (!shared.empty() && shared != photo.native() && !is_plain_file(stem)) found.emplace_back(shared);
  return found;
}

std::unique_ptr<Xmp> read_sidecar(const std::filesystem::path& sidecar, const std::filesystem::path& photo) {
  auto xmp = with_context(sidecar.native(),
                          [&] { return std::make_unique<Xmp>(as_text(read_file(sidecar, kMaxXmpBytes))); });
  if (is_named_for(sidecar, photo)) return xmp;
  // A raw file's sidecar also serves the JPEG that the camera made of the same shot.
  const std::string stated = stated_extension(*xmp);
  const bool is_for_another = stated != plain_extension(photo.extension()) &&
                              (has_picture_extension("a" + stated) || has_video_extension("a" + stated));
  return is_for_another ? nullptr : std::move(xmp);
}

std::optional<Orientation> sidecar_orientation(const std::filesystem::path& photo) {
  try {
    for (const std::filesystem::path& sidecar : find_sidecars(photo)) {
      const std::unique_ptr<Xmp> xmp = read_sidecar(sidecar, photo);
      const std::string value = xmp ? xmp->text(kOrientation).value_or("") : "";
      if (value.size() != 1 || value[0] < '1' || value[0] > '8') continue;
      // Another file of the same shot may have had its pixels turned.
      const std::string stated = stated_extension(*xmp);
      if (is_named_for(sidecar, photo) ||
          (stated.empty() ? !has_namesake(photo) : stated == plain_extension(photo.extension())))
        return orientation_of_tag(value[0] - '0');
    }
  } catch (const Error&) {
    // Reading its regions reports that.
  }
  return std::nullopt;
}

std::unique_ptr<Xmp> new_sidecar(const Metadata& metadata) {
  constexpr const char* kDublinCore = "http://purl.org/dc/elements/1.1/";
  constexpr const char* kBasic = "http://ns.adobe.com/xap/1.0/";
  auto xmp = std::make_unique<Xmp>();
  try {
    if (!metadata.xmp().empty()) xmp = std::make_unique<Xmp>(metadata.xmp()[0]);
  } catch (const Error&) {
    // Damaged XMP in a picture is passed over.
  }
  xmp->mend_text();
  xmp->remove({"http://ns.adobe.com/xmp/note/", "xmpNote", "HasExtendedXMP"});
  xmp->remove({kBasic, "xmp", "Thumbnails"});

  const Metadata::Annotations more = metadata.annotations();
  const XmpName description = {kDublinCore, "dc", "description"};
  const XmpName subject = {kDublinCore, "dc", "subject"};
  const XmpName rating = {kBasic, "xmp", "Rating"};
  if (more.caption.find_first_not_of(' ') != std::string::npos && !xmp->text(description))
    xmp->add_texts(description, Xmp::ArrayKind::kLanguages, {&more.caption, 1});
  if (!more.keywords.empty() && !xmp->text(subject))
    xmp->add_texts(subject, Xmp::ArrayKind::kBag, more.keywords);
  if (more.rating && !xmp->text(rating)) xmp->add_text(rating, std::to_string(*more.rating));
  return xmp;
}

void write_sidecar(const std::filesystem::path& photo, const std::filesystem::path& found, Xmp& xmp) {
  const bool is_new = found.empty() || (!is_named_for(found, photo) && has_namesake(photo));
  if (is_new) {
    // A new sidecar must not change how the photo is turned.
    const std::optional<Orientation> orientation = sidecar_orientation(photo);
    xmp.remove(kForExtension);
    xmp.remove(kOrientation);
    if (orientation) xmp.add_text(kOrientation, std::to_string(static_cast<int>(*orientation)));
  }
  const std::string packet = xmp.serialise();
  with_context(found.empty() ? photo.native() : found.native(),
               [&] { std::ignore = Xmp(packet); });  // It must still be within the limits.
  replace_sidecar(is_new ? photo.native() + ".xmp" : found.native(), packet);
}

}  // namespace mien::media
