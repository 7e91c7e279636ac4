#include "api/collection/changes.h"

#include "api/collection/move_detector.h"

namespace mien::collection {
namespace {

using store::PhotoRecord;

bool is_unchanged(const DiskFile& file, const PhotoRecord& photo) {
  return file.stamp == photo.stamp ||
         (file.stamp.size == photo.stamp.size && digest_of(file) == photo.digest);
}

bool has_faces(const PhotoRecord* photo) { return photo != nullptr && photo->error.empty(); }

void find_moves(Changes& changes) {
  std::vector<Change*> replaced;
  std::vector<Change*> added;
  for (Change& change : changes.files) {
    if (change.file->error.empty() && change.same == nullptr)
      (has_faces(change.earlier) ? replaced : added).push_back(&change);
  }
  if (replaced.empty() && added.empty()) return;
  MoveDetector origins;
  for (const PhotoRecord* photo : changes.unseen) {
    if (has_faces(photo)) origins.add(*photo, /*is_replaced=*/false);
  }
  for (const Change* change : replaced) origins.add(*change->earlier, /*is_replaced=*/true);
  for (Change* change : replaced) change->same = origins.take(*change->file);
  // A photo that was edited in place stays under its path, even if a copy of the original has appeared.
  for (const Change* change : replaced) {
    if (change->same == nullptr) origins.withdraw(*change->earlier);
  }
  for (Change* change : added) change->same = origins.take(*change->file);
  for (Change* change : replaced) change->earlier_has_moved = origins.is_taken(*change->earlier);
  std::erase_if(changes.unseen, [&](const PhotoRecord* photo) { return origins.is_taken(*photo); });
}

}  // namespace

Changes find_changes(std::span<const PhotoRecord> stored, std::span<DiskFile> files) {
  std::unordered_map<std::string_view, const PhotoRecord*> unseen;
  for (const PhotoRecord& photo : stored) unseen.emplace(photo.path, &photo);
  Changes changes;
  for (DiskFile& file : files) {
    const auto record = unseen.extract(file.path);
    const PhotoRecord* earlier = record ? record.mapped() : nullptr;
    const bool is_same = file.error.empty() && has_faces(earlier) && is_unchanged(file, *earlier);
    changes.files.push_back({&file, earlier, is_same ? earlier : nullptr});
  }
  for (const PhotoRecord& photo : stored) {
    if (unseen.contains(photo.path)) changes.unseen.push_back(&photo);
  }
  find_moves(changes);
  return changes;
}

}  // namespace mien::collection
