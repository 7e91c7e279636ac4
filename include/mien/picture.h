#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mien/export.h"
#include "mien/face.h"

namespace mien {

/// 8-bit RGB pixels that the caller owns. Strides are in bytes and may be negative: for BGR, point
/// `data` at the first red value and set `channel_stride` to -1.
struct Pixels {
  const std::uint8_t* data = nullptr;  ///< The red value of the top left pixel.
  int width = 0;
  int height = 0;
  std::ptrdiff_t row_stride = 0;  ///< 0 stands for `width * pixel_stride`.
  std::ptrdiff_t pixel_stride = 3;
  std::ptrdiff_t channel_stride = 1;
  /// The CUDA GPU whose memory holds them, if one does. Work on its default stream is waited for. `detect`,
  /// `embed`, `compare` and `identify` on that GPU read them there, and all else copies them to the host.
  std::optional<int> gpu;
};

/// Throws if a picture of this size is past the limits. It lets a caller refuse one before copying it.
MIEN_API void check_picture_size(std::int64_t width, std::int64_t height);

/// A picture to work on. It is cheap to copy, and is read and decoded only when it is used.
class MIEN_API Picture {
 public:
  /// A JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF, BMP or PNM file, recognised by its content. An
  /// orientation in its XMP sidecar outranks its own.
  static Picture from_file(const std::filesystem::path& path);
  /// The content of such a file.
  static Picture from_bytes(std::vector<std::uint8_t> bytes, std::string name = "bytes");
  /// Decoded pixels, which must outlive every use of the picture.
  static Picture from_pixels(const Pixels& pixels, std::string name = "pixels");

  /// The same picture, which is refused before it is decoded if it has more pixels than this.
  Picture limited_to(std::int64_t pixels) const;
  /// The same picture, without the turn that its EXIF data or its sidecar asks for.
  Picture as_stored() const;

  /// The path or the given name; errors quote it.
  const std::string& name() const { return name_; }

 private:
  friend class PictureReader;
  struct Content;

  Picture(std::string name, std::shared_ptr<const Content> content);

  std::string name_;
  std::shared_ptr<const Content> content_;  // Null for a file.
  std::int64_t max_pixels_ = 0;             // 0 leaves only mien's own limit.
  bool is_as_stored_ = false;
};

/// A picture's file, or a place where pictures may have been missed.
struct FoundFile {
  std::string path;
  std::string error;  ///< The cause, without the path; empty for a picture.
};

/// `find_pictures` leaves out any sub-folder that holds a file of this name.
inline constexpr std::string_view kDrawnMarker = ".mien-drawn";

/// The pictures in and below a folder, depth first, in the byte order of names. Clutter is skipped, and no
/// folder is entered twice. A folder that holds none gives one error.
MIEN_API std::vector<FoundFile> find_pictures(const std::filesystem::path& folder);

/// The files that the same search passes over as videos, by their extensions.
MIEN_API std::vector<std::string> find_videos(const std::filesystem::path& folder);

/// Whether a file is meant to be a picture, by its extension or else its first bytes.
MIEN_API bool is_picture(const std::filesystem::path& path);

/// Whether a file is meant to be a video, by its extension.
MIEN_API bool is_video(const std::filesystem::path& path);

/// Writes a copy of `picture` with each face's box, landmarks or mesh, name and liveness.
/// The format is PNG when `output` ends in .png, and JPEG otherwise. Throws if `check_outputs` refuses it;
/// `force` is as in EngineOptions.
MIEN_API void draw_faces(const Picture& picture, std::span<const Face> faces,
                         const std::filesystem::path& output, bool force = false);

/// Writes each face's `crop`, to `prefix`-1.png, `prefix`-2.png and so on, and returns those paths. Throws if
/// a face has no crop, or if `check_outputs` refuses a path; `force` is as in EngineOptions.
MIEN_API std::vector<std::filesystem::path> write_crops(std::span<const Face> faces,
                                                        const std::filesystem::path& prefix,
                                                        bool force = false);

}  // namespace mien
