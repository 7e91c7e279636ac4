// Each photo is stored whole or not at all, and faces are grouped only once all are in. So a run that is cut
// short and started again ends as one that was not.

#include "api/collection/indexer.h"

#include <set>

#include "api/collection/batched_writer.h"
#include "api/collection/changes.h"
#include "api/collection/dates.h"
#include "api/collection/displaced_faces.h"
#include "api/collection/index_worker.h"
#include "api/collection/indexer_barrier.h"
#include "api/collection/marked_face.h"
#include "api/collection/regroup.h"
#include "api/collection/xmp_sync.h"
#include "base/error.h"
#include "base/file.h"
#include "base/stop.h"
#include "engine/runtime/model_signature.h"
#include "mien/system.h"
#include "store/listing.h"
#include "store/people.h"
#include "store/video_faces.h"

namespace mien::collection {
namespace {

using store::PhotoRecord;
using store::sqlite::Database;

constexpr std::chrono::steady_clock::duration kShortestGroupingPause = std::chrono::seconds(2);

class Indexer {
 public:
  Indexer(engine::Recognizer& recognizer, std::span<const std::filesystem::path> inputs,
          const Reporting& reporting, IndexOptions options)
      : recognizer_(recognizer),
        reporting_(reporting),
        prunes_(options.prune),
        groups_early_(options.groups_early),
        search_(detection_options_key(recognizer.options(), recognizer.file().signature())) {
    std::vector<std::string> places;
    for (const std::filesystem::path& input : inputs) {
      if (!input.empty()) places.push_back(place_of_input(input));
    }
    // Before the disk is looked at, so that a photo which another process adds meanwhile is not thought gone.
    stored_ = store::read_photos_at(recognizer_.file(), places);
    for (std::string& path : recognizer_.file().fetch(store::photos_lacking_known_faces))
      incomplete_.insert(std::move(path));
    const bool remembers_videos = recognizer_.file().fetch(store::reads_videos);
    starts_videos_ = options.videos && !remembers_videos;
    options.videos = options.videos || remembers_videos;
    scan_ = scan_files(inputs, options);
    summary_.videos_passed_over = scan_.videos_passed_over;
    for (const std::string& input : scan_.vacant) note_vacant(input);
    std::ranges::move(read_possible_origins(recognizer_.file(), stored_, scan_.files),
                      std::back_inserter(stored_));
    changes_ = find_changes(stored_, scan_.files);
  }

  IndexSummary update(const Delegate& delegate) {
    std::vector<store::GalleryFile::Work> retags;
    for (const Change& change : changes_.files) classify_change(change, retags);
    const std::vector<const PhotoRecord*> gone = find_the_gone();
    if (!to_read_.empty()) find_displaced_faces(gone);
    if (!moves_.empty()) writer_.add([&](Database& database) { store::move_photos(database, moves_); });
    for (store::GalleryFile::Work& change : retags) writer_.add(std::move(change));
    if (starts_videos_ && recognizer_.file().signature()) remember_videos();
    // Photos go first, in one run of batches.
    std::stable_partition(to_read_.begin(), to_read_.end(),
                          [](const Change* change) { return !change->file->is_video; });
    if (!to_read_.empty()) read_files(delegate);
    for (const PhotoRecord* photo : gone) {
      summary_.removed += photo->error.empty() ? 1 : 0;
      writer_.add([photo](Database& database) { store::remove_photo(database, photo->path); });
    }
    writer_.commit();
    add_missing_dates();
    return summary_;
  }

  /// The named people in the photos that were read.
  std::vector<Someone> people_found() {
    std::vector<std::string> paths;
    for (const Change* change : to_read_) paths.push_back(change->file->path);
    return recognizer_.file().fetch([&](Database& database) { return store::people_in(database, paths); });
  }

  void emit_results(const StoredPhotoSink& sink) {
    std::vector<store::ListedPhoto> photos;
    constexpr std::size_t kPage = 1000;
    for (std::size_t i = 0; i < scan_.files.size(); ++i) {
      if (i % kPage == 0)
        photos = list_files(std::span(scan_.files).subspan(i, std::min(kPage, scan_.files.size() - i)));
      const DiskFile& file = scan_.files[i];
      const auto stored = std::ranges::lower_bound(photos, file.path, {}, &store::ListedPhoto::file);
      Photo photo{.error =
                      file.error.empty() ? "another program has removed it from the gallery" : file.error};
      if (file.error.empty() && stored != photos.end() && stored->file == file.path)
        photo = std::move(stored->photo);
      photo.index = i;
      sink(file.path, std::move(photo));
    }
  }

 private:
  /// A file that has been read, and is yet to be stored.
  struct Pending {
    const Change* change;
    PhotoRecord photo;
    std::vector<store::DetectedFace> faces_found;
  };

  std::vector<store::ListedPhoto> list_files(std::span<const DiskFile> files) {
    return recognizer_.file().fetch([&](Database& database) {
      std::vector<store::Id> ids;
      for (const DiskFile& file : files) ids.push_back(store::photo_id(database, file.path));
      return store::list_photos(database, ids, {});
    });
  }

  /// For photos that an earlier release indexed.
  void add_missing_dates() {
    for (const PhotoRecord& photo : recognizer_.file().fetch(store::read_undated_photos)) {
      if (!stat_photo(photo.path).error.empty()) continue;
      writer_.add([path = photo.path, taken = read_date(photo.path, photo.stamp)](Database& database) {
        store::write_date(database, store::photo_id(database, path), taken);
      });
    }
    writer_.commit();
  }

  /// An input with no pictures may be a drive that is not plugged in.
  void note_vacant(const std::string& input) {
    const auto count = std::ranges::count_if(
        stored_, [&](const PhotoRecord& photo) { return is_within(photo.path, input); });
    if (count == 0) return;
    if (!prunes_) return tell_of_kept(input, count);
    scan_.roots.push_back(input);
    std::erase_if(scan_.files, [&](const DiskFile& file) { return file.path == input; });
  }

  void tell_of_kept(const std::string& folder, std::size_t count) const {
    recognizer_.notice(fmt::format(
        "{} is missing, so its photos are kept ({}). If it is gone for good, index it with --prune.", folder,
        count));
  }

  void classify_change(const Change& change, std::vector<store::GalleryFile::Work>& retags) {
    DiskFile& file = *change.file;
    const PhotoRecord* const earlier = change.earlier;
    if (file.error.empty() && earlier != nullptr && earlier->stamp == file.stamp &&
        earlier->search == version())
      file.error = earlier->error;
    if (!file.error.empty()) return report(file.path, file.error);
    if (change.same == nullptr) return to_read_.push_back(&change);

    const bool is_moved = change.same != earlier;
    if (is_moved && earlier != nullptr && earlier->error.empty() && !change.earlier_has_moved)
      ++summary_.removed;
    note_place(file, *change.same);
    if (!has_same_options(*change.same)) return to_read_.push_back(&change);
    bool is_retagged = false;
    if (file.sidecar_stamp != change.same->sidecar.stamp) {
      try {
        store::GalleryFile::Work work =
            retag(file, *change.same, change.has_stale_sidecar(change.same->content));
        if (!work) return to_read_.push_back(&change);
        retags.push_back(std::move(work));
        is_retagged = true;
      } catch (const Error& error) {
        report(file.path, error.what());
      }
    }
    ++(is_moved ? summary_.moved : is_retagged ? summary_.changed : summary_.unchanged);
  }

  /// Usual options repeat a search with others only to bring back a face that was corrected.
  bool has_same_options(const PhotoRecord& photo) const {
    return search_ == photo.search || (search_.empty() && !incomplete_.contains(photo.path));
  }

  /// For a file with the bytes of a stored photo.
  void note_place(const DiskFile& file, const PhotoRecord& photo) {
    const std::string volume = volumes_.of_file(file.path);
    if (file.path == photo.path && file.stamp == photo.stamp && volume == photo.volume) return;
    PhotoRecord& now = moves_.emplace_back(store::Move{photo.path, photo}).photo;
    now.path = file.path;
    now.volume = volume;
    now.stamp = file.stamp;
  }

  std::vector<const PhotoRecord*> find_the_gone() {
    std::vector<const PhotoRecord*> gone;
    std::map<std::string, std::size_t> kept;
    for (const PhotoRecord* photo : changes_.unseen) {
      const auto holds = [&](const std::string& root) { return is_within(photo->path, root); };
      if (std::ranges::none_of(scan_.roots, holds)) continue;
      const bool is_unwanted =
          scan_.excluded.contains(photo->path) ? prunes_ : scan_.companions.contains(photo->path);
      if (!is_unwanted && !is_gone(photo->path)) continue;
      prunes_ || volumes_.is_present(photo->volume) ? gone.push_back(photo) : void(++kept[photo->volume]);
    }
    for (const auto& [volume, count] : kept) tell_of_kept(volume, count);
    return gone;
  }

  /// Before any of them is erased.
  void find_displaced_faces(std::vector<const PhotoRecord*> photos) {
    for (const Change& change : changes_.files) {
      const bool is_replaced =
          change.earlier != nullptr && change.same != change.earlier && !change.earlier_has_moved;
      if (is_replaced && change.file->error.empty()) photos.push_back(change.earlier);
    }
    for (const Change* change : to_read_) {
      if (change->same != nullptr && change->same->sidecar.stamp != change->file->sidecar_stamp)
        photos.push_back(change->same);
    }
    const embed::Matching matching = recognizer_.matching();
    recognizer_.file().read([&](Database& database) { displaced_.emplace(database, photos, matching); });
  }

  void read_files(const Delegate& delegate) {
    std::vector<const DiskFile*> files;
    for (const Change* change : to_read_) files.push_back(change->file);
    std::vector<PhotoRecord> damaged;
    std::vector<Pending> incomplete;
    const auto take = [&](std::size_t index, PhotoExtraction extraction) {
      const Change& change = *to_read_[index];
      DiskFile& file = *change.file;
      Pending read = {&change, record_of(file, extraction), std::move(extraction.faces_found)};
      if (!extraction.error.empty()) {
        report(file.path, file.error = extraction.error);
        if (extraction.damaged && !change.is_stored()) damaged.push_back(std::move(read.photo));
      } else {
        ++(change.is_stored() ? summary_.changed : summary_.added);
        if (!extraction.tag_error.empty()) report(file.path, extraction.tag_error);
        displaced_ && !file.is_video && displaced_->are_missed(read.photo, read.faces_found)
            ? incomplete.push_back(std::move(read))
            : save(std::move(read));
      }
      if (reporting_.progress) reporting_.progress(index + 1, files.size());
      if (groups_early_) group_now_and_then();
    };
    delegate ? extract_remotely(recognizer_.models(), files, take, delegate)
             : extract_faces(recognizer_.models(), files, take);
    if (!incomplete.empty()) search_again(incomplete);
    writer_.commit();
    if (!recognizer_.file().signature()) return;  // Damaged files alone make no gallery.
    for (const PhotoRecord& photo : damaged)
      writer_.add([photo](Database& database) { store::store_photo(database, photo, {}, {}, false); });
  }

  /// Takes at most a tenth of the time.
  void group_now_and_then() {
    const auto start = std::chrono::steady_clock::now();
    if (start < next_grouping_) return;
    writer_.commit();
    regroup(recognizer_);
    const auto end = std::chrono::steady_clock::now();
    next_grouping_ = end + std::max(kShortestGroupingPause, 9 * (end - start));
  }

  PhotoRecord record_of(const DiskFile& file, const PhotoExtraction& extraction) {
    return {
        .path = file.path,
        .volume = volumes_.of_file(file.path),
        .stamp = file.stamp,
        .sidecar = {extraction.tag_error.empty() ? file.sidecar_stamp : "unread",
                    extraction.sidecar_orientation},
        .search = extraction.error.empty() ? search_ : version(),  // A later version may be able to read it.
        .digest = extraction.digest,
        .content = extraction.content,
        .dhash = extraction.dhash,
        .width = extraction.size.width,
        .height = extraction.size.height,
        .error = extraction.error,
        .taken = extraction.error.empty() ? extraction.taken : date_of({}, file.path, file.stamp)};
  }

  /// For photos in which a named face was not found again.
  void search_again(std::span<Pending> photos) {
    std::vector<const DiskFile*> files;
    for (const Pending& read : photos) files.push_back(read.change->file);
    engine::ModelSet wider(
        engine::with_remembered_models(widest_search(recognizer_.options()), recognizer_.file().signature()));
    extract_faces(wider, files, [&](std::size_t index, PhotoExtraction extraction) {
      Pending& read = photos[index];
      if (displaced_ && extraction.digest == read.photo.digest)
        displaced_->recover(read.photo, std::move(extraction.faces_found), read.faces_found);
    });
    for (Pending& read : photos) {
      restore_drawn_faces(read);
      save(std::move(read));
    }
  }

  /// No search finds a face that a user has marked by its box alone.
  void restore_drawn_faces(Pending& read) {
    if (!displaced_) return;
    try {
      for (const Box& box : displaced_->missed_drawn_boxes(read.photo, read.faces_found))
        read.faces_found.push_back(read_marked_face(recognizer_, read.photo, box));
    } catch (const Error& error) {
      throw_if_stopped();
      report(read.photo.path, error.what());
    }
  }

  /// It waits for a gallery to be there, or for something to make one of.
  void remember_videos() {
    if (std::exchange(starts_videos_, false)) writer_.add(store::start_reading_videos);
  }

  void save(Pending read) {
    remember_videos();
    if (read.change->file->is_video) {
      writer_.add([&read, matching = recognizer_.matching()](Database& database) {
        store::store_video(database, read.photo, read.faces_found, matching);
      });
      return writer_.commit();  // The next may take minutes.
    }
    if (displaced_) displaced_->set_predecessors(read.faces_found);
    const bool is_stale = read.change->has_stale_sidecar(read.photo.content);
    writer_.add([read = std::move(read), is_stale, matching = recognizer_.matching()](Database& database) {
      store::store_photo(database, read.photo, read.faces_found, matching, is_stale);
    });
  }

  void report(const std::string& path, const std::string& cause) {
    ++summary_.failed;
    if (reporting_.failure) reporting_.failure(path, cause);
  }

  engine::Recognizer& recognizer_;
  BatchedWriter writer_{recognizer_};
  const Reporting& reporting_;
  bool prunes_;
  bool groups_early_;
  std::chrono::steady_clock::time_point next_grouping_ =
      std::chrono::steady_clock::now() + kShortestGroupingPause;
  bool starts_videos_ = false;  // Whether the gallery is yet to be told to read them.
  std::string search_;
  std::vector<PhotoRecord> stored_;   // Those at the inputs, and any that may have moved there.
  std::set<std::string> incomplete_;  // Paths of stored photos that lack a face which was corrected.
  FileScan scan_;
  Changes changes_;
  Volumes volumes_;
  std::vector<store::Move> moves_;
  std::vector<const Change*> to_read_;
  std::optional<DisplacedFaces> displaced_;  // Missing while the gallery is empty.
  IndexSummary summary_;
};

}  // namespace

IndexSummary index_photos(engine::Recognizer& recognizer, std::span<const std::filesystem::path> inputs,
                          const Reporting& reporting, const StoredPhotoSink& sink, const Delegate& delegate,
                          const IndexOptions& indexing) {
  constexpr std::chrono::seconds kPatienceWithOthers{30};
  const EngineOptions& options = recognizer.options();
  if (inputs.empty() && !awaits_grouping(recognizer)) {
    recognizer.file().vacuum_if_requested();
    return {};
  }
  // Another embedder is refused even if there is nothing to do.
  const store::ModelSignature remembered = recognizer.file().signature().value_or(store::ModelSignature());
  if ((!options.embedder.empty() && options.embedder != remembered.embedder) ||
      options.preset.value_or(remembered.preset) != remembered.preset)
    recognizer.models();
  const IndexerBarrier presence(recognizer.file().path());
  Indexer indexer(recognizer, inputs, reporting, indexing);
  IndexSummary summary = indexer.update(delegate);
  if (awaits_grouping(recognizer)) {
    presence.arrive_and_wait(kPatienceWithOthers);
    regroup(recognizer);
  }
  recognizer.file().vacuum_if_requested();
  summary.found = indexer.people_found();
  if (sink) indexer.emit_results(sink);
  return summary;
}

}  // namespace mien::collection
