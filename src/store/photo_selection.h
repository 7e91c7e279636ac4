#pragma once

// Which photos answer a question, by who is in them, when they were taken and where they lie.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/subjects.h"

namespace mien::store {

/// A set of photos, which starts as all of them and is narrowed. Each condition reads one index from end to
/// end of its range, and never a face or a photo, so its cost is that of its own answer.
class PhotoSelection {
 public:
  /// The photos' paths come after `after`.
  PhotoSelection(Database& database, std::string after);

  /// Keeps those that show any of the subjects; or those that show none.
  void keep_with(Database& database, std::span<const Subject> subjects);
  void keep_without(Database& database, std::span<const Subject> subjects);
  /// Both ends are included, and either may be empty or the start of a date. `unstored` has the dates that
  /// the gallery lacks, by path.
  void keep_dated(Database& database, const std::string& since, const std::string& until,
                  const std::map<std::string, std::string>& unstored);
  /// Keeps those at or below these absolute paths. Throws if one of them has no photo.
  void keep_under(Database& database, std::span<const std::string> places);

  /// Has `take` go by the date taken, from the photo at `after` back.
  void order_newest_first(Database& database);

  /// The next `count` by path, or fewer at the end. It may be called in a later transaction.
  std::vector<Id> take(Database& database, std::size_t count);

 private:
  /// The paths from `first` up to, and without, `end`.
  struct Range {
    std::string first;
    std::string end;
  };
  std::vector<Id> take_newest(Database& database, std::vector<Id>& rest, std::size_t count) const;
  void keep_only(std::span<const Id> photos);
  bool is_selected(Id photo) const { return photo > 0 && photo < std::ssize(selected_) && selected_[photo]; }

  std::vector<bool> selected_;  // By id.
  std::vector<Range> ranges_;   // In order.
  std::string last_path_;
  std::optional<std::vector<Id>> by_date_;  // Those that are yet to be taken, the newest last.
};

}  // namespace mien::store
