#include "media/image/file_kinds.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <initializer_list>

#include "base/text.h"

namespace mien::media {
namespace {

using namespace std::string_view_literals;
using Choices = std::initializer_list<std::string_view>;

bool is_one_of(std::string name, Choices choices) {
  return std::ranges::count(choices, lower_case(std::move(name))) > 0;
}

/// Sidecars, videos and the like, which need not be opened. A .thm file holds a video's thumbnail as a JPEG.
bool has_other_extension(const std::filesystem::path& path) {
  return has_video_extension(path) ||
         is_one_of(path.extension(), {".aae", ".thm", ".xmp", ".json", ".xml", ".txt", ".csv", ".pdf"});
}

bool begins_like_a_picture(std::string_view head) {
  const auto holds = [&](std::size_t offset, Choices signatures) {
    return offset <= head.size() && std::ranges::any_of(signatures, [&](std::string_view signature) {
             return head.substr(offset).starts_with(signature);
           });
  };
  const bool pnm = holds(0, {"P1", "P2", "P3", "P4", "P5", "P6"}) && holds(2, {" ", "\t", "\n", "\r"}) &&
                   head.find_first_of("#0123456789", 2) == head.find_first_not_of(" \t\n\r", 2);
  return pnm || holds(0, {"\xFF\xD8\xFF", "\x89PNG", "GIF87a", "GIF89a"}) || holds(4, {"JXL "}) ||
         holds(0, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv, "IIRO", "IIRS", "MMOR", "IIU\0"sv,
                   "FUJIFILMCCD-RAW"}) ||
         (holds(0, {"RIFF"}) && holds(8, {"WEBP"})) || (holds(0, {"BM"}) && holds(15, {"\0\0\0"sv})) ||
         (holds(4, {"ftyp"}) && holds(8, {"heic", "heix", "hevc", "mif1", "msf1", "avif", "avis", "crx "}));
}

}  // namespace

bool is_clutter(std::string_view name) {
  return name.starts_with('.') ||
         is_one_of(std::string(name),
                   {"thumbs.db", "desktop.ini", "@eadir", "#recycle", "__macosx", "$recycle.bin",
                    "system volume information", "lost+found", "@recycle", "@recently-snapshot", "#snapshot",
                    "~snapshot", "@sharebin", "@transcode", "recycler", "network trash folder"});
}

bool has_video_extension(const std::filesystem::path& path) {
  return is_one_of(path.extension(), {".3g2", ".3gp",   ".asf",  ".avi", ".dv",  ".flv",  ".lrv",  ".m2ts",
                                      ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4",  ".mpeg", ".mpg",
                                      ".mts", ".mxf",   ".ogv",  ".ts",  ".vob", ".webm", ".wmv",  ".y4m"});
}

bool has_picture_extension(const std::filesystem::path& path) {
  return is_one_of(path.extension(),
                   {".jpg",  ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".pnm", ".pbm", ".pgm", ".ppm",
                    ".heic", ".heif", ".hif", ".avif", ".tif", ".tiff", ".gif", ".bmp", ".jxl", ".jp2"});
}

bool has_raw_extension(const std::filesystem::path& path) {
  return is_one_of(path.extension(),
                   {".3fr", ".arw", ".cr2", ".cr3", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".orf", ".pef",
                    ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw"});
}

bool has_developed_twin(const std::filesystem::path& path) {
  return has_raw_extension(path) && !find_namesake_photo(path).empty();
}

std::filesystem::path find_namesake_photo(const std::filesystem::path& path) {
  std::filesystem::path photo = path;
  std::error_code ignored;
  for (const char* extension : {".JPG", ".jpg", ".JPEG", ".jpeg", ".HEIC", ".heic", ".HIF", ".hif"}) {
    if (is_regular_file(photo.replace_extension(extension), ignored)) return photo;
  }
  return {};
}

bool is_meant_as_picture(const std::filesystem::path& path) {
  if (has_picture_extension(path)) return true;
  std::error_code ignored;
  if (has_other_extension(path) || !std::filesystem::is_regular_file(path, ignored)) return false;
  std::array<char, 32> head{};
  std::ifstream file(path, std::ios::binary);
  file.read(head.data(), head.size());
  return begins_like_a_picture({head.data(), static_cast<std::size_t>(file.gcount())});
}

}  // namespace mien::media
