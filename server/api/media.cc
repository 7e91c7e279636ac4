// The routes that give pictures, videos and files. Each is found by its stored number, never by a path.

#include <fcntl.h>

#include <cctype>

#include "api/api.h"
#include "base/text.h"
#include "http/zip.h"

namespace mien::server {
namespace {

/// The browser may keep it, but only under this server's cookie: another gallery has other faces of these
/// numbers.
Response cacheable(Response response) {
  response.headers = {{"Cache-Control", "private, max-age=600"},
                      {"Vary", "Cookie, X-Api-Key, Authorization"}};
  return response;
}

std::string attachment_named(std::string_view name) {
  std::string header = "attachment; filename*=UTF-8''";
  for (const std::uint8_t byte : bytes_of(name))
    header += std::isalnum(byte) != 0 || byte == '.' ? std::string(1, static_cast<char>(byte))
                                                     : fmt::format("%{:02X}", byte);
  return header;
}

Response get_crop(const Call& call) {
  return cacheable(picture_response(call.handles.collection.crop(call.id("face"))));
}

Response get_portrait(const Call& call) {
  return cacheable(
      picture_response(call.handles.collection.portrait(call.id("face"), call.get<int>("size"))));
}

Response get_preview(const Call& call) {
  return cacheable(
      picture_response(call.handles.collection.preview(call.id("photo"), call.get<int>("size"))));
}

Response get_clip(const Call& call) {
  const std::string format = call.text("format");
  const std::vector<std::uint8_t> clip =
      call.handles.collection.clip(call.id("face"), format == "webm" ? ClipFormat::kWebm : ClipFormat::kMp4);
  return {.type = "video/" + format, .body = std::string(as_text(clip))};
}

Response get_file(const Call& call) {
  const std::filesystem::path path = call.handles.collection.photo(call.id("photo")).file;
  std::error_code ignored;
  const int number = is_regular_file(path, ignored) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
  if (number < 0) refuse(404, "{}: the file cannot be read any more", path.native());
  // Browsers tell a video's format by its content.
  return {.type = "application/octet-stream",
          .headers = {{"Content-Disposition", attachment_named(path.filename().native())}},
          .file = UniqueFd(number)};
}

Response get_album(const Call& call) {
  const Collection& collection = call.handles.collection;
  std::vector<std::filesystem::path> files;
  if (const auto photos = call.get_if_given<std::vector<std::int64_t>>("photo")) {
    for (const std::int64_t photo : *photos) files.emplace_back(collection.photo(photo).file);
  } else {
    FaceQuery query = call.question();
    query.max_files =
        SIZE_MAX;  // Only indexed photos count. An enrolled picture's name is not a path of ours.
    collection.faces(query,
                     [&](const std::string& file, const Photo& /*photo*/) { files.emplace_back(file); });
  }
  return {.type = "application/zip",
          .headers = {{"Content-Disposition", attachment_named("photos.zip")}},
          .stream = zip_stream(std::move(files))};
}

}  // namespace

std::span<const Handler> media_handlers() {
  static constexpr Handler kHandlers[] = {
      {"get_crop", Lane::kGallery, get_crop},     {"get_portrait", Lane::kFiles, get_portrait},
      {"get_preview", Lane::kFiles, get_preview}, {"get_clip", Lane::kFiles, get_clip},
      {"get_file", Lane::kGallery, get_file},     {"album", Lane::kGallery, get_album},
  };
  return kHandlers;
}

}  // namespace mien::server
