#include "api/collection/changes.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/file.h"
#include "base/sha256.h"
#include "media/image/content_digest.h"
#include "media/image/decode.h"

namespace mien::collection {
namespace {

using store::PhotoRecord;

/// The SHA-256 of a file; empty if it cannot be read, which is reported when it is decoded.
std::string digest_of(const DiskFile& file) {
  try {
    return file.is_video ? media::sampled_digest(file.path)
                         : sha256(read_file(file.path, media::kMaxPictureBytes));
  } catch (const Error&) {
    return {};
  }
}

/// What a file keeps when its folder is moved. If no other shares that, it need not be read.
std::string name_and_stamp_of(const std::filesystem::path& path, const store::FileStamp& stamp) {
  return fmt::format("{} {} {}/{}", stamp.size, stamp.modified, path.parent_path().filename().native(),
                     path.filename().native());
}

/// Stored photos that a new or changed file may have been, before it was moved or renamed.
class MoveDetector {
 public:
  /// The record must outlive this. `is_replaced` says that its path now holds other bytes.
  void add(const PhotoRecord& photo, bool is_replaced) {
    if (is_replaced) replaced_.insert(&photo);
    sizes_.insert(photo.stamp.size);
    by_name_and_stamp_[name_and_stamp_of(photo.path, photo.stamp)].push_back(&photo);
    by_digest_[photo.digest].push_back(&photo);
  }

  /// Excludes a photo from later matches.
  void withdraw(const PhotoRecord& photo) { replaced_.erase(&photo); }

  /// A stored photo with this content whose file is gone or replaced, or null. None is given twice.
  const PhotoRecord* take(const DiskFile& file) {
    if (!sizes_.contains(file.stamp.size)) return nullptr;
    const auto claim = [&](const PhotoRecord* photo) {
      return !is_taken(*photo) && (replaced_.contains(photo) || is_gone(photo->path)) &&
             taken_.insert(photo).second;
    };
    const auto& alike = by_name_and_stamp_[name_and_stamp_of(file.path, file.stamp)];
    if (alike.size() == 1 && claim(alike[0])) return alike[0];

    // Copies of one file may differ in their sidecars and names, so one that looks alike comes first.
    const std::string digest = digest_of(file);
    const auto same = std::ranges::find_if(
        alike, [&](const auto* photo) { return photo->digest == digest && claim(photo); });
    if (same != alike.end()) return *same;
    for (auto& copies = by_digest_[digest]; !copies.empty();) {
      const PhotoRecord* const copy = copies.back();
      copies.pop_back();
      if (claim(copy)) return copy;
    }
    return nullptr;
  }

  bool is_taken(const PhotoRecord& photo) const { return taken_.contains(&photo); }

 private:
  using Records = std::unordered_map<std::string, std::vector<const PhotoRecord*>>;

  std::unordered_set<std::int64_t> sizes_;
  Records by_name_and_stamp_;
  Records by_digest_;
  std::set<const PhotoRecord*> replaced_;
  std::set<const PhotoRecord*> taken_;
};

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

std::vector<PhotoRecord> read_possible_origins(store::GalleryFile& gallery,
                                               std::span<const PhotoRecord> stored,
                                               std::span<const DiskFile> files) {
  std::unordered_map<std::string_view, const PhotoRecord*> known;
  for (const PhotoRecord& photo : stored) known.emplace(photo.path, &photo);
  std::set<std::int64_t> sizes;
  for (const DiskFile& file : files) {
    const auto earlier = known.find(file.path);
    if (file.error.empty() && (earlier == known.end() || earlier->second->stamp != file.stamp))
      sizes.insert(file.stamp.size);
  }
  std::vector<PhotoRecord> origins;
  gallery.read_each(sizes, [&](store::Database& database, std::int64_t size) {
    for (PhotoRecord& photo : store::read_photos_of_size(database, size)) {
      if (!known.contains(photo.path)) origins.push_back(std::move(photo));
    }
  });
  return origins;
}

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
