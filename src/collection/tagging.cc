#include "collection/tagging.h"

#include "base/error.h"
#include "base/file.h"
#include "gallery/store.h"
#include "gallery/tags.h"
#include "media/decode.h"
#include "media/region_list.h"

namespace mien::collection {
namespace {

using gallery::TaggedFace;
using gallery::sqlite::Database;

/// A photo, with the faces whose regions are to be named or removed.
struct Errand {
  std::optional<gallery::PhotoRecord> photo;
  std::vector<TaggedFace> faces;
};

Errand read_errand(Workshop& workshop, const std::string& path) {
  Errand errand;
  workshop.file().read([&](Database& database) {
    errand = {gallery::read_photo(database, path), gallery::read_tagged_faces(database, path)};
  });
  std::erase_if(errand.faces, [](const TaggedFace& face) { return face.name.empty() && !face.has_tag; });
  return errand;
}

/// Counts the photo. Returns the cause of a failure that concerns it alone, or else nothing.
std::string write_one(Workshop& workshop, const std::string& path, XmpSummary& summary) {
  Errand errand = read_errand(workshop, path);
  if (!errand.photo || errand.faces.empty()) return {};
  const Size shown = {errand.photo->width, errand.photo->height};
  const DiskFile file = look_at(path);
  if (!file.error.empty()) return file.error;
  if (file.stamp != errand.photo->stamp) return "the photo has changed; run `mien index` first";

  // A name that was given in another program since the last index is not overwritten.
  if (file.sidecar_stamp != errand.photo->sidecar) {
    gallery::File::Work change;
    try {
      change = retag(file, shown);
    } catch (const Error& error) {
      return error.what();
    }
    workshop.file().write(change);
    errand = read_errand(workshop, path);
  }

  std::vector<media::Region> regions;
  for (const TaggedFace& face : errand.faces) regions.push_back({face.name, face.box});
  bool written = false;
  try {
    written = media::write_regions(path, shown, regions);
  } catch (const Error& error) {
    return error.what();
  }
  ++(written ? summary.written : summary.unchanged);
  if (!written) return {};
  workshop.defer(
      [path, faces = std::move(errand.faces), stamp = look_at(path).sidecar_stamp](Database& database) {
        for (const TaggedFace& face : faces)
          gallery::note_tag(database, face.id, media::region_name(face.name));
        gallery::note_sidecar(database, path, stamp);
      });
  return {};
}

}  // namespace

std::vector<std::string> tags_for(std::span<const media::Region> regions, std::span<const Box> boxes) {
  std::vector<std::string> tags;
  for (const int region : media::pair_regions(regions, boxes)) {
    try {
      tags.push_back(region < 0 ? "" : gallery::checked_name(regions[region].name));
    } catch (const Error&) {
      tags.emplace_back();
    }
  }
  return tags;
}

gallery::File::Work retag(const DiskFile& file, Size shown) {
  return [file, regions = media::read_regions(read_file(file.path, media::kMaxPictureBytes), file.sidecar,
                                              shown)](Database& database) {
    const std::vector<TaggedFace> faces = gallery::read_tagged_faces(database, file.path);
    std::vector<Box> boxes(faces.size());
    std::ranges::transform(faces, boxes.begin(), &TaggedFace::box);
    const std::vector<std::string> tags = tags_for(regions, boxes);
    gallery::note_sidecar(database, file.path, file.sidecar_stamp);
    for (std::size_t i = 0; i < faces.size(); ++i) gallery::take_tag(database, faces[i].id, tags[i]);
  };
}

XmpSummary write_tags(Workshop& workshop, std::span<const std::string> paths, const Reporting& reporting) {
  XmpSummary summary;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (const std::string cause = write_one(workshop, paths[i], summary); !cause.empty()) {
      ++summary.failed;
      if (reporting.failure) reporting.failure(paths[i], cause);
    }
    if (reporting.progress) reporting.progress(i + 1, paths.size());
  }
  workshop.commit();
  return summary;
}

}  // namespace mien::collection
