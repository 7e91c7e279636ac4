#pragma once

#include <any>

#include "compute/scratch.h"
#include "media/image/plain_jpeg.h"
#include "mien/picture.h"

namespace mien::engine {

/// One picture on its way through the pipeline.
struct Item {
  Photo photo;
  // These four are dropped after Job::host_stage, to bound memory.
  Image image;
  std::vector<std::uint8_t> file;
  std::vector<Image> crops;      ///< With Job::keeps_crops: each face, aligned.
  compute::DeviceImage picture;  ///< The image on the device; valid only until its batch is computed.

  std::optional<media::PlainJpeg> jpeg;   ///< Set if the device decodes `file`, and there is no `image`.
  std::unique_ptr<PartialImage> partial;  ///< Set in place of `image`, and dropped with it.
  const Pixels* borrowed = nullptr;       ///< Set if the caller has the pixels on the device.
  bool tied = false;                      ///< With Job::dominant_only: another face was just as dominant.
  bool minor = false;    ///< With Job::box: the face that was kept is not the one dominant face.
  std::string warning;   ///< What is amiss in a picture that could be read.
  bool damaged = false;  ///< Whether the photo's error lies in the file's content.
  std::any result;       ///< What the job's own stages have made of it.

  /// What it counts toward its batch's limit. A picture that is not decoded whole takes less of the host's
  /// memory.
  std::int64_t batch_pixels() const {
    return std::int64_t{photo.width} * photo.height / (jpeg ? 8 : partial ? 4 : 1);
  }

  /// Drops all that was found.
  void set_error(const Error& error) {
    photo = {.index = photo.index, .error = error.what(), .error_kind = error.kind()};
  }
};

}  // namespace mien::engine
