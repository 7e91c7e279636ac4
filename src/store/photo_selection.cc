#include "store/photo_selection.h"

#include <algorithm>

#include "base/error.h"
#include "store/photos.h"
#include "store/sqlite.h"

namespace mien::store {
namespace {

std::vector<Id> photos_showing(Database& database, std::span<const Subject> subjects) {
  std::vector<Id> photos;
  const auto add = [&](Statement row) {
    while (row.step()) photos.push_back(row.integer(0));
  };
  for (const auto [person, group] : subjects) {
    if (group != 0) {
      add(database.query("SELECT photo FROM sightings WHERE face_group = ?", group));
      continue;
    }
    add(database.query(
        "SELECT photo FROM face_groups CROSS JOIN sightings ON face_group = id WHERE person = ?", person));
    add(
        database.query("SELECT photo FROM sightings CROSS JOIN faces ON id = face WHERE face_group ISNULL "
                       "AND photo NOTNULL AND person = ?",
                       person));
  }
  return photos;
}

}  // namespace

PhotoSelection::PhotoSelection(Database& database, std::string after)
    : ranges_{{"/", "0"}}, last_path_(std::move(after)) {  // In ASCII, 0 follows the slash.
  constexpr Id kHighestId = Id{1} << 33;
  const Id last = database.integer("SELECT max(id) FROM photos");
  if (last < 0 || last > kHighestId) fail("the gallery is damaged (a photo has the id {})", last);
  selected_.assign(last + 1, true);
}

void PhotoSelection::keep_only(std::span<const Id> photos) {
  std::vector<bool> kept(selected_.size());
  for (const Id photo : photos) {
    if (is_selected(photo)) kept[photo] = true;
  }
  selected_ = std::move(kept);
}

void PhotoSelection::keep_with(Database& database, std::span<const Subject> subjects) {
  keep_only(photos_showing(database, subjects));
}

void PhotoSelection::keep_without(Database& database, std::span<const Subject> subjects) {
  for (const Id photo : photos_showing(database, subjects)) {
    if (is_selected(photo)) selected_[photo] = false;
  }
}

void PhotoSelection::keep_dated(Database& database, const std::string& since, const std::string& until,
                                const std::map<std::string, std::string>& unstored) {
  const std::string end = until + '~';  // It sorts after every date that starts with `until`.
  // A date that is yet to be read is empty, and so sorts before 0.
  std::vector<Id> photos = database.integers("SELECT photo FROM dates WHERE taken >= ? AND taken < ?",
                                             std::max<std::string>(since, "0"), end);
  for (const auto& [path, taken] : unstored) {
    if (taken >= since && taken < end) photos.push_back(photo_id(database, path));
  }
  keep_only(photos);
}

void PhotoSelection::keep_under(Database& database, std::span<const std::string> places) {
  ranges_.clear();
  for (const std::string& place : places) {
    const std::string folder = place == "/" ? "" : place;
    if (!has_photos_at(database, place)) fail(kNotFound, "nothing at {} is indexed", place);
    ranges_.push_back(photo_id(database, place) != 0 ? Range{place, place + '\1'}
                                                     : Range{folder + '/', folder + '0'});
  }
  std::ranges::sort(ranges_, {}, &Range::first);
}

void PhotoSelection::order_newest_first(Database& database) {
  std::vector<Id> photos = database.integers("SELECT photo FROM dates ORDER BY taken, photo");
  if (photos.empty()) photos = database.integers("SELECT id FROM photos ORDER BY id");  // An older format.
  if (!last_path_.empty()) {
    const auto last = std::ranges::find(photos, photo_id(database, last_path_));
    if (last == photos.end()) fail(kNotFound, "{} is not indexed", last_path_);
    photos.erase(last, photos.end());
  }
  by_date_ = std::move(photos);
}

std::vector<Id> PhotoSelection::take_newest(Database& database, std::vector<Id>& rest,
                                            std::size_t count) const {
  std::vector<Id> photos;
  for (; photos.size() < count && !rest.empty(); rest.pop_back()) {
    if (!is_selected(rest.back())) continue;
    Statement row = database.query("SELECT path FROM photos WHERE id = ? AND error = ''", rest.back());
    const std::string path = row.step() ? row.text(0) : "";
    if (std::ranges::any_of(ranges_,
                            [&](const Range& range) { return path >= range.first && path < range.end; }))
      photos.push_back(rest.back());
  }
  return photos;
}

std::vector<Id> PhotoSelection::take(Database& database, std::size_t count) {
  if (by_date_) return take_newest(database, *by_date_, count);
  std::vector<Id> photos;
  for (const Range& range : ranges_) {
    // Ranges may overlap, and each goes on where the last has stopped.
    Statement row = database.query("SELECT id, path FROM photos WHERE path >= ? AND path < ? ORDER BY path",
                                   std::max(range.first, last_path_ + '\1'), range.end);
    while (photos.size() < count && row.step()) {
      const Id photo = row.integer(0);
      if (!is_selected(photo) || database.integer("SELECT error != '' FROM photos WHERE id = ?", photo) != 0)
        continue;
      photos.push_back(photo);
      last_path_ = row.text(1);
    }
  }
  return photos;
}

}  // namespace mien::store
