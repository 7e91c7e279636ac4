#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mien/export.h"
#include "mien/face.h"
#include "mien/options.h"
#include "mien/picture.h"

namespace mien {

/// Receives a stored photo with its path. Its faces have `id`, `group` and `identity`, and no embedding.
using StoredPhotoSink = std::function<void(const std::string& file, Photo photo)>;

/// How a long call reports, one call at a time and possibly on a worker thread. Each may be empty. An
/// exception thrown here ends the call, and the work that is done stays done.
struct Reporting {
  std::function<void(std::size_t done, std::size_t total)> progress;
  /// For a file or folder that was passed over.
  std::function<void(const std::string& file, const std::string& cause)> failure;
};

struct IndexOptions {
  /// Also erases the photos of inputs that are missing or empty, and of missing drives below the inputs.
  bool prune = false;
  /// Shell patterns, in any case, for files and folders to leave out: a name such as `*.png`, or a path.
  /// Photos that they match and that are stored already stay, unless `prune` is set.
  std::vector<std::string> exclude;
  bool videos = false;  ///< Also reads videos. The gallery remembers that.
  /// Also groups the faces every few seconds, so that people appear during a long run. The groups then depend
  /// a little on timing.
  bool groups_early = false;
};

/// A person, or a group that has no name yet.
struct Someone {
  std::string name;  ///< Empty for a group with no name, as is `person`.
  std::int64_t person = 0;
  std::string uid;  ///< From an address book, as is `email`.
  std::string email;
  std::vector<std::int64_t> groups;  ///< The largest first.
  std::size_t faces = 0;
  bool hidden = false;
};

/// Counts of photos and videos.
struct IndexSummary {
  std::size_t added = 0;
  std::size_t changed = 0;  ///< The file or its sidecar.
  std::size_t moved = 0;
  std::size_t unchanged = 0;
  std::size_t removed = 0;
  std::size_t failed = 0;  ///< Folders count too.
  /// The named people in the photos that were read, with the number of their faces there, the most first.
  std::vector<Someone> found;
  std::size_t videos_passed_over = 0;
};

struct XmpSummary {
  std::size_t written = 0;
  std::size_t unchanged = 0;
  std::size_t failed = 0;
};

/// A group or person that may be someone whom the gallery has already.
struct Suggestion {
  Someone from;          ///< To accept the suggestion, merge this
  Someone into;          ///< with this.
  float similarity = 0;  ///< The mean over the pairs of faces of their two closest groups.
};

/// Which stored faces are wanted; by default all.
struct FaceQuery {
  std::string who;  ///< As Collection describes it, but a name stands for all who bear it.
  /// Only faces like this picture's dominant one, each with its `similarity`, the most alike first.
  std::optional<Picture> like;
  std::optional<float> threshold;  ///< For `like`, as in IdentifyOptions.
  int top = 0;                     ///< For `like`: the most faces; 0 for no limit.
  // One page of the faces, in the order of their ids. The next page is `after` this one's highest id.
  std::int64_t after = 0;
  std::size_t limit = 0;  ///< 0 for none.

  // The next seven choose among the indexed photos, which then come with all their faces unless `who` or
  // `like` is given too.
  std::vector<std::string> with;     ///< Each of these is in the photo, or at one time in the video,
  std::vector<std::string> without;  ///< and none of these.
  /// The first and last date taken: 2020, 2020-05, 2020-05-17 or 2020-05-17T14:30. Both are included.
  std::string since;
  std::string until;
  std::vector<std::filesystem::path> under;  ///< Folders or photos, of which any will do.
  std::string after_file;                    ///< One page of photos starts after this one,
  std::size_t max_files = 0;                 ///< and has at most so many; 0 for no limit.

  bool hidden = false;        ///< Also gives hidden faces, and what was marked as no face.
  bool embeddings = false;    ///< Gives each face its embedding.
  bool newest_first = false;  ///< Orders the indexed photos by the date taken, in place of their paths.
};

/// An indexed photo or video.
struct StoredPhoto {
  std::string file;
  Photo photo;
};

enum class ClipFormat { kMp4, kWebm };

struct ExportOptions {
  bool copy = false;  ///< Or else symbolic links.
};

struct ExportSummary {
  std::size_t added = 0;
  std::size_t unchanged = 0;  ///< Those that were there already.
  std::size_t failed = 0;
};

/// Reads photos for a Collection in another process or on another machine. Threads may share one.
class MIEN_API Scout {
 public:
  explicit Scout(const EngineOptions& options = {});

  /// A report on each file, with its faces or its error. Only the same version of mien reads one.
  std::vector<std::string> read(std::span<const std::string> files) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// The files that `index` needs read.
struct Errand {
  std::vector<std::string> files;  ///< Absolute.
  EngineOptions options;           ///< For a Scout: the collection's, with the gallery's models.
};

using ReportSink = std::function<void(std::string_view report)>;
/// Has scouts read an errand's files, and gives the sink every report, in order and one at a time.
using Delegate = std::function<void(const Errand&, const ReportSink&)>;

/// A gallery file as a collection of photos, with every face in a group. Models are loaded only by calls that
/// need them. Threads may share one, and processes the file.
///
/// `who` is a person's name, in any case unless one is spelt exactly so, or the number of a person or a
/// group. A leading # marks a number that is also someone's name. person:N and group:N say which is meant,
/// and face:N stands for that face's person or group.
class MIEN_API Collection {
 public:
  /// Throws if there is no such file.
  static Collection open(const std::filesystem::path& path, const EngineOptions& options = {});
  static Collection open_or_create(const std::filesystem::path& path, const EngineOptions& options = {});

  /// Makes the file now, unless it holds a gallery. That gets `usual`, unless the options or $MIEN_PRESET
  /// name a preset.
  void create(Preset usual);
  /// The options that it was opened with, completed with the gallery's own models. An Engine needs these for
  /// its embeddings to compare with the gallery's.
  EngineOptions engine_options() const;

  /// Brings the gallery up to date with these folders and files, and groups and names every new face. `sink`
  /// then receives each of their photos or its error, in input order. With no inputs, it only applies what
  /// was enrolled or detached since. With a `delegate`, that reads the new and changed photos.
  IndexSummary index(std::span<const std::filesystem::path> inputs, const Reporting& reporting = {},
                     const StoredPhotoSink& sink = {}, const Delegate& delegate = {},
                     const IndexOptions& indexing = {});

  /// Whether `index` has been told to read videos into this gallery.
  bool reads_videos() const;

  /// People by name, and then the groups with no name, the largest first.
  std::vector<Someone> people() const;
  /// Those that `people` leaves out, in the same order.
  std::vector<Someone> hidden_people() const;
  /// The person or group that `who` stands for.
  Someone find(const std::string& who) const;
  /// Likely merges and likely faces of a person, the most alike first: at most `top`, and only for `who`
  /// unless that is empty.
  std::vector<Suggestion> suggest(const std::string& who = {}, std::size_t top = 100) const;
  /// Photos by path, each with the faces that are wanted. Without a condition, also those that have none.
  void faces(const FaceQuery& query, const StoredPhotoSink& sink) const;

  /// The photo or video with this `Photo::id`, with all its faces; the hidden ones only on request.
  StoredPhoto photo(std::int64_t id, bool with_hidden = false) const;
  /// The faces of a person or group, those that look least like the others first. Each has only its `id`,
  /// its `scene`, and as its `similarity` the cosine to the mean of the others.
  std::vector<Face> least_likely_first(const std::string& who) const;
  /// For each of them, the id of a face that shows them well; 0 for someone with no face.
  std::vector<std::int64_t> best_faces(std::span<const Someone> people) const;

  /// A photo, or a frame of a video, as the bytes of an upright JPEG file with no side above `max_side`.
  std::vector<std::uint8_t> preview(std::int64_t photo, int max_side) const;
  /// The same for a square around a face, with room for the head. It is the crop if the photo is not at hand.
  std::vector<std::uint8_t> portrait(std::int64_t face, int max_side) const;
  /// Up to 30 seconds of a face's appearance in a video, as the bytes of a file that browsers play.
  std::vector<std::uint8_t> clip(std::int64_t face, ClipFormat format) const;
  /// A stored face's aligned crop, as the bytes of a JPEG or PNG file.
  std::vector<std::uint8_t> crop(std::int64_t face) const;

  /// Writes a self-contained contact sheet.
  void write_html(const std::filesystem::path& output, const FaceQuery& query = {}) const;
  /// Writes the names of all faces in the wanted photos to XMP sidecars. No photo is modified.
  XmpSummary write_xmp(const FaceQuery& query = {}, const Reporting& reporting = {});

  /// Puts the wanted photos into a folder, which is made if need be. No file there is replaced.
  /// If the query names people, their scenes are cut out of videos.
  ExportSummary export_album(const std::filesystem::path& folder, const FaceQuery& query = {},
                             const ExportOptions& options = {}, const Reporting& reporting = {}) const;

  /// Gives a group to the person of that name, who is added if need be.
  Someone name(std::int64_t group, const std::string& name);
  /// Never joins people: a name that is in use makes a namesake.
  Someone rename(const std::string& who, const std::string& name);
  /// Makes one of them all, which keeps the last name among them.
  Someone merge(std::span<const std::string> who);
  /// Takes each face from its group and person for good, and returns the group that it is now alone in.
  std::vector<std::int64_t> detach(std::span<const std::int64_t> faces);
  /// Gives faces to a group or a person. A name that nobody has adds a person.
  Someone move(std::span<const std::int64_t> faces, const std::string& who);
  /// Takes the name from a person, who is then removed, or from one of their groups. Returns those groups.
  std::vector<Someone> unname(const std::string& who);
  /// Leaves a person or a group out of listings and suggestions, with any face that joins it later.
  Someone hide(const std::string& who);
  Someone unhide(const std::string& who);
  /// Marks detections as no faces. They are hidden, and take no part in grouping.
  void reject(std::span<const std::int64_t> faces);
  /// Stores a face that was missed in an indexed photo, and gives it to `who` as `move` does, unless that is
  /// empty. A faint detection in the box supplies its exact place.
  Face add(const std::filesystem::path& photo, const Box& box, const std::string& who = {});
  /// Refuses suggestions: none of `others` is `who`. They are then neither grouped nor suggested together.
  void dismiss(std::span<const std::string> others, const std::string& who);
  /// A number for the correction that `undo` would take back, which no other has had; 0 if there is none.
  std::int64_t last_correction() const;
  /// Takes back the last of the corrections above, and returns the name of its method. Throws if none is
  /// left.
  std::string undo();
  /// Erases a person, or a group with no name, and returns the number of faces. Hashes remain, which keep
  /// `index` from storing those faces or that name again. It cannot be undone, and nor can the corrections
  /// that concerned them.
  std::size_t forget(const std::string& who);

  /// Moves the gallery to the embedder or preset that the options name, from its stored crops. The accurate
  /// preset reads the photos, where they are at hand. Names and groups stay. Returns the number of faces.
  std::size_t reembed(const Reporting& reporting = {});

 private:
  class State;
  explicit Collection(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace mien
