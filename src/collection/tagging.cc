#include "collection/tagging.h"

#include "base/error.h"
#include "base/file.h"
#include "base/normalisation.h"
#include "gallery/store.h"
#include "gallery/tags.h"
#include "media/decode.h"
#include "media/region_list.h"

namespace mien::collection {
namespace {

using gallery::TaggedFace;
using gallery::sqlite::Database;

/// What photo managers write in place of a name. digiKam writes its three in the user's language.
bool is_placeholder(std::string_view name) {
  constexpr std::array<std::string_view, 15> kPlaceholders = {
      "ignored",   "unknown",     "unconfirmed", "unnamed",  "ignoriert",
      "unbekannt", "unbestätigt", "ignoré",      "inconnu",  "non confirmé",
      "ignorado",  "desconocido", "genegeerd",   "onbekend", "sconosciuto"};
  return std::ranges::count(kPlaceholders, case_folded(name)) > 0;
}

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
  std::erase_if(errand.faces, [](const TaggedFace& face) {
    return face.name.empty() ? !face.has_tag : is_placeholder(face.name);
  });
  return errand;
}

/// Counts the photo. Returns the cause of a failure that concerns it alone, or else nothing.
std::string write_one(Workshop& workshop, const std::string& path, XmpSummary& summary) {
  Errand errand = read_errand(workshop, path);
  if (!errand.photo || errand.faces.empty()) return {};
  const Size shown = {errand.photo->width, errand.photo->height};
  const int orientation = errand.photo->sidecar.orientation;
  const DiskFile file = look_at(path);
  if (!file.error.empty()) return file.error;
  if (file.stamp != errand.photo->stamp) return "the photo has changed; run `mien index` first";

  // A name that was given in another program since the last index is not overwritten.
  if (file.sidecar_stamp != errand.photo->sidecar.stamp) {
    gallery::File::Work change;
    try {
      change = retag(file, *errand.photo);
    } catch (const Error& error) {
      return error.what();
    }
    if (!change) return "its sidecar now turns it another way; run `mien index` first";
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
      [path, faces = std::move(errand.faces),
       sidecar = gallery::SidecarState{look_at(path).sidecar_stamp, orientation}](Database& database) {
        for (const TaggedFace& face : faces)
          gallery::note_tag(database, face.id, media::region_name(face.name));
        gallery::note_sidecar(database, path, sidecar);
      });
  return {};
}

}  // namespace

std::vector<gallery::Tag> tags_for(std::span<const media::Region> regions, std::span<const Box> boxes) {
  std::vector<gallery::Tag> tags;
  for (const int region : media::pair_regions(regions, boxes)) {
    gallery::Tag& tag = tags.emplace_back();
    if (region < 0 || is_placeholder(regions[region].name)) continue;
    try {
      tag = {gallery::checked_name(regions[region].name), regions[region].in_sidecar};
    } catch (const Error&) {
      // The face stays untagged.
    }
  }
  return tags;
}

int sidecar_orientation(std::span<const std::uint8_t> picture, const DiskFile& file) {
  const std::optional<media::Orientation> turn = media::overruling_orientation(picture, file.path);
  return turn ? static_cast<int>(*turn) : 0;
}

gallery::File::Work retag(const DiskFile& file, const gallery::PhotoRecord& photo, bool sidecar_is_stale) {
  const std::vector<std::uint8_t> picture = read_file(file.path, media::kMaxPictureBytes);
  std::vector<media::Region> regions = media::read_regions(picture, file.path, {photo.width, photo.height});
  const gallery::SidecarState sidecar = {file.sidecar_stamp, sidecar_orientation(picture, file)};
  if (sidecar.orientation != photo.sidecar.orientation) return {};
  return [path = file.path, sidecar, sidecar_is_stale, regions = std::move(regions)](Database& database) {
    const std::vector<TaggedFace> faces = gallery::read_tagged_faces(database, path);
    std::vector<Box> boxes(faces.size());
    std::ranges::transform(faces, boxes.begin(), &TaggedFace::box);
    const std::vector<gallery::Tag> tags = tags_for(regions, boxes);
    gallery::note_sidecar(database, path, sidecar);
    for (std::size_t i = 0; i < faces.size(); ++i)
      apply_tag(database, faces[i].id, tags[i], sidecar_is_stale);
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
