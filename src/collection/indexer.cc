// Each photo is stored whole or not at all, and faces are grouped only once all are in. So a run that is cut
// short and started again ends as one that was not.

#include "collection/indexer.h"

#include <unordered_map>

#include "base/error.h"
#include "base/file.h"
#include "collection/intake.h"
#include "collection/origins.h"
#include "collection/presence.h"
#include "collection/regroup.h"
#include "collection/scout.h"
#include "collection/tagging.h"
#include "gallery/listing.h"
#include "mien/system.h"

namespace mien::collection {
namespace {

using gallery::PhotoRecord;
using gallery::sqlite::Database;

class Indexer {
 public:
  Indexer(Workshop& workshop, std::span<const std::filesystem::path> inputs, const Reporting& reporting)
      : workshop_(workshop),
        reporting_(reporting),
        search_(search_of(workshop.options(), workshop.file().recipe())) {
    // Before the disk is looked at, so that a photo which another process adds meanwhile is not thought gone.
    workshop_.file().read([&](Database& database) {
      for (PhotoRecord& photo : gallery::read_photos(database)) unseen_.emplace(photo.path, std::move(photo));
    });
    survey_ = survey(inputs);
  }

  IndexSummary store(const Delegate& delegate) {
    std::vector<std::optional<PhotoRecord>> records;
    for (const DiskFile& file : survey_.files) {
      auto record = unseen_.extract(file.path);
      records.push_back(record ? std::optional(std::move(record.mapped())) : std::nullopt);
    }
    const bool any_is_new =
        !std::ranges::all_of(records, [](const auto& record) { return record.has_value(); });
    for (const auto& [path, photo] : unseen_) {
      if (any_is_new && photo.error.empty()) origins_.add(photo);
    }
    for (std::size_t i = 0; i < records.size(); ++i) sort_out(survey_.files[i], records[i]);
    if (!to_read_.empty()) read_files(delegate);
    remove_the_gone();
    workshop_.commit();
    return summary_;
  }

  void tell(const StoredPhotoSink& sink) {
    std::vector<gallery::ListedPhoto> photos;
    workshop_.file().read(
        [&](Database& database) { photos = gallery::list_photos(database, {.portraits = false}); });
    for (std::size_t i = 0; i < survey_.files.size(); ++i) {
      const DiskFile& file = survey_.files[i];
      const auto stored = std::ranges::lower_bound(photos, file.path, {}, &gallery::ListedPhoto::file);
      Photo photo{.error =
                      file.error.empty() ? "another program has removed it from the gallery" : file.error};
      if (file.error.empty() && stored != photos.end() && stored->file == file.path)
        photo = std::move(stored->photo);
      photo.index = i;
      sink(file.path, std::move(photo));
    }
  }

 private:
  struct Reading {
    DiskFile* file;
    bool is_stored;  // With its faces.
  };

  void sort_out(DiskFile& file, const std::optional<PhotoRecord>& record) {
    const bool is_stored = record && record->error.empty();
    if (!file.error.empty()) {
      report(file.path, file.error);
    } else if (record && !is_stored && record->stamp == file.stamp && record->search == version()) {
      report(file.path, file.error = record->error);
    } else if (is_stored && is_searched(*record) && is_unchanged(file, *record)) {
      ++(keep(file, *record) ? summary_.changed : summary_.unchanged);
    } else if (const PhotoRecord* origin = record ? nullptr : origins_.take(file)) {
      keep(file, *origin);
      is_searched(*origin) ? void(++summary_.moved) : to_read_.push_back({&file, true});
    } else {
      to_read_.push_back({&file, is_stored});
    }
  }

  /// Usual options never undo a search with others.
  bool is_searched(const PhotoRecord& photo) const { return search_.empty() || search_ == photo.search; }

  static bool is_unchanged(const DiskFile& file, const PhotoRecord& photo) {
    return file.stamp == photo.stamp ||
           (file.stamp.size == photo.stamp.size && digest_of(file) == photo.digest);
  }

  /// For a file with the content of a stored photo. Returns whether its tags were taken anew.
  bool keep(const DiskFile& file, const PhotoRecord& photo) {
    if (file.path != photo.path || file.stamp != photo.stamp) {
      PhotoRecord now = photo;
      now.path = file.path;
      now.volume = volumes_.of_file(file.path);
      now.stamp = file.stamp;
      workshop_.defer(
          [from = photo.path, now](Database& database) { gallery::move_photo(database, from, now); });
    }
    if (file.sidecar_stamp == photo.sidecar) return false;
    gallery::File::Work change;
    try {
      change = retag(file, {photo.width, photo.height});
    } catch (const Error& error) {
      report(file.path, error.what());
      return false;
    }
    workshop_.defer(std::move(change));
    return true;
  }

  void read_files(const Delegate& delegate) {
    std::vector<const DiskFile*> files;
    for (const Reading& reading : to_read_) files.push_back(reading.file);
    const describe::Matching matching = workshop_.matching();
    std::vector<PhotoRecord> damaged;
    const auto take = [&](std::size_t index, Finding finding) {
      const auto [file, is_stored] = to_read_[index];
      PhotoRecord photo{file->path,
                        volumes_.of_file(file->path),
                        file->stamp,
                        file->sidecar_stamp,
                        search_,
                        finding.digest,
                        finding.content,
                        finding.glance,
                        finding.size.width,
                        finding.size.height,
                        finding.error};
      if (!finding.error.empty()) {
        report(file->path, file->error = finding.error);
        photo.search = version();  // A later one may be able to read it.
        if (finding.damaged && !is_stored) damaged.push_back(std::move(photo));
      } else {
        ++(is_stored ? summary_.changed : summary_.added);
        if (!finding.tag_error.empty()) {
          report(file->path, finding.tag_error);
          photo.sidecar = "unread";
        }
        workshop_.defer(
            [photo = std::move(photo), sightings = std::move(finding.sightings),
             matching](Database& database) { gallery::store_photo(database, photo, sightings, matching); });
      }
      if (reporting_.progress) reporting_.progress(index + 1, files.size());
    };
    delegate ? send_out(workshop_.pipeline(), files, take, delegate)
             : take_in(workshop_.pipeline(), files, take);
    workshop_.commit();
    if (!workshop_.file().recipe()) return;  // Damaged files alone make no gallery.
    for (const PhotoRecord& photo : damaged)
      workshop_.defer([photo](Database& database) { gallery::store_photo(database, photo, {}, {}); });
  }

  void remove_the_gone() {
    std::map<std::string, std::size_t> kept;
    for (const auto& [path, photo] : unseen_) {
      const auto holds = [&path = path](const std::string& root) { return is_within(path, root); };
      if (origins_.is_taken(photo) || std::ranges::none_of(survey_.roots, holds) || !is_gone(path)) continue;
      if (!volumes_.is_present(photo.volume)) {
        ++kept[photo.volume];
        continue;
      }
      summary_.removed += photo.error.empty() ? 1 : 0;
      workshop_.defer([path = path](Database& database) { gallery::remove_photo(database, path); });
    }
    for (const auto& [volume, count] : kept)
      workshop_.notice(fmt::format("{} is missing, so its photos are kept ({})", volume, count));
  }

  void report(const std::string& path, const std::string& cause) {
    ++summary_.failed;
    if (reporting_.failure) reporting_.failure(path, cause);
  }

  Workshop& workshop_;
  const Reporting& reporting_;
  std::string search_;
  Survey survey_;
  Volumes volumes_;
  std::unordered_map<std::string, PhotoRecord> unseen_;  // Stored photos that the survey did not meet.
  Origins origins_;
  std::vector<Reading> to_read_;
  IndexSummary summary_;
};

}  // namespace

IndexSummary index_photos(Workshop& workshop, std::span<const std::filesystem::path> inputs,
                          const Reporting& reporting, const StoredPhotoSink& sink, const Delegate& delegate) {
  constexpr std::chrono::seconds kPatienceWithOthers{30};
  const EngineOptions& options = workshop.options();
  if (inputs.empty() && !awaits_grouping(workshop)) return {};
  // Another embedder is refused even if there is nothing to do.
  const std::string remembered = workshop.file().recipe().value_or(gallery::Recipe()).embedder;
  if (!options.embedder.empty() && options.embedder != remembered) workshop.pipeline();
  const Presence presence(workshop.file().path());
  Indexer indexer(workshop, inputs, reporting);
  const IndexSummary summary = indexer.store(delegate);
  if (awaits_grouping(workshop)) {
    presence.leave_and_wait(kPatienceWithOthers);
    regroup(workshop);
  }
  workshop.file().scrub();
  if (sink) indexer.tell(sink);
  return summary;
}

}  // namespace mien::collection
