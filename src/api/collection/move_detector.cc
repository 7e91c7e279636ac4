#include "api/collection/move_detector.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/sha256.h"
#include "media/image/decode.h"

namespace mien::collection {
namespace {

/// What a file keeps when its folder is moved. If no other shares that, it need not be read.
std::string name_and_stamp_of(const std::filesystem::path& path, const store::FileStamp& stamp) {
  return fmt::format("{} {} {}/{}", stamp.size, stamp.modified, path.parent_path().filename().native(),
                     path.filename().native());
}

}  // namespace

std::string digest_of(const DiskFile& file) {
  try {
    return sha256(read_file(file.path, media::kMaxPictureBytes));
  } catch (const Error&) {
    return {};
  }
}

void MoveDetector::add(const store::PhotoRecord& photo, bool is_replaced) {
  if (is_replaced) replaced_.insert(&photo);
  sizes_.insert(photo.stamp.size);
  by_name_and_stamp_[name_and_stamp_of(photo.path, photo.stamp)].push_back(&photo);
  by_digest_[photo.digest].push_back(&photo);
}

const store::PhotoRecord* MoveDetector::take(const DiskFile& file) {
  if (!sizes_.contains(file.stamp.size)) return nullptr;
  const auto claim = [&](const store::PhotoRecord* photo) {
    return !is_taken(*photo) && (replaced_.contains(photo) || is_gone(photo->path)) &&
           taken_.insert(photo).second;
  };
  const auto& alike = by_name_and_stamp_[name_and_stamp_of(file.path, file.stamp)];
  if (alike.size() == 1 && claim(alike[0])) return alike[0];

  // Copies of one file may differ in their sidecars and names, so one that looks alike comes first.
  const std::string digest = digest_of(file);
  const auto same =
      std::ranges::find_if(alike, [&](const auto* photo) { return photo->digest == digest && claim(photo); });
  if (same != alike.end()) return *same;
  for (auto& copies = by_digest_[digest]; !copies.empty();) {
    const store::PhotoRecord* const copy = copies.back();
    copies.pop_back();
    if (claim(copy)) return copy;
  }
  return nullptr;
}

}  // namespace mien::collection
