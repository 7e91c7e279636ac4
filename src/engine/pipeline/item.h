#pragma once

#include "compute/scratch.h"
#include "media/image/plain_jpeg.h"
#include "mien/picture.h"

namespace mien::engine {

/// One picture on its way through the pipeline.
struct Item {
  Photo photo;
  Image image;                           ///< Dropped as soon as its batch is computed.
  std::vector<std::uint8_t> file;        ///< Likewise.
  std::optional<media::PlainJpeg> jpeg;  ///< Set if the device decodes `file`, and there is no `image`.
  const Pixels* borrowed = nullptr;      ///< Likewise if the caller has the pixels on the device.
  compute::DeviceImage picture;          ///< The image on the device, during Job::extend.
  bool tied = false;                     ///< With Goal::kPortrait: another face was just as dominant.
  Image crop;                            ///< With Goal::kPortrait: the aligned crop.
  std::vector<Image> crops;              ///< With Goal::kCollect: one for each face, until Job::finish.
  std::string warning;                   ///< What is amiss in a picture that could be read.
  bool damaged = false;                  ///< Whether the photo's error lies in the file's content.
};

inline std::vector<std::span<Face>> faces_of(std::span<Item> items) {
  std::vector<std::span<Face>> faces;
  for (Item& item : items) faces.emplace_back(item.photo.faces);
  return faces;
}

}  // namespace mien::engine
