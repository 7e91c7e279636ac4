#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mien/export.h"
#include "mien/face.h"
#include "mien/options.h"
#include "mien/picture.h"

namespace mien {

/// A picture of a known person.
struct Portrait {
  std::string name;
  Picture picture;
  std::string uid;  ///< From an address book, as is `email`. They keep namesakes apart.
  std::string email;
  /// For `enroll`: the face that overlaps this box best is the person's, in place of the dominant one.
  std::optional<Box> box;
};

/// A face of a known person that the caller has embedded already.
struct NamedFace {
  std::string name;
  Face face;        ///< Only its `embedding` is needed, which must come from the gallery's embedder.
  std::string uid;  ///< As in Portrait, as is `email`.
  std::string email;
};

/// The contacts of a vCard file.
struct AddressBook {
  std::vector<Portrait> portraits;  ///< Each picture's name is the file's, and the card's line.
  std::vector<FoundFile> faults;  ///< Cards that are damaged or only link to a photo, named in the same way.
  std::size_t without_photo = 0;  ///< The other cards.
};

/// Reads vCard 2.1, 3 or 4. Throws if the file is none.
MIEN_API AddressBook read_address_book(const std::filesystem::path& path);

/// What became of one portrait.
struct Enrollment {
  std::size_t index = 0;  ///< The portrait's position in the batch.
  int width = 0;
  int height = 0;
  Face face;                ///< The dominant face, which is the one enrolled, with its `identity`.
  std::int64_t id = 0;      ///< A lasting handle to the stored face.
  std::int64_t person = 0;  ///< A lasting handle to the person.
  bool added = false;       ///< False when the gallery held this picture already, or on an error.
  std::string error;        ///< Why the portrait was skipped, without its name; empty on success.
  Error::Kind error_kind = Error::Kind::kBadInput;  ///< Of `error`, if there is one.
};

/// Receives each outcome in input order, once it is safely stored, possibly on a worker thread.
using EnrollmentSink = std::function<void(Enrollment)>;

struct IdentifyOptions {
  /// Always names the nearest person.
  static constexpr float kNoThreshold = -2;

  /// The similarity that a name needs. Empty: one that rises with the gallery's size, and for weak faces.
  std::optional<float> threshold;
  int top = 0;  ///< How many of the nearest people to list in `Face::matches`.
  /// In place of `threshold`: the share of strangers that may get a name, such as 1e-4.
  std::optional<double> false_accept;
  /// Keeps only the face that overlaps this box best. It is an error if a picture has no face there.
  std::optional<Box> box;
};

/// Known people in one SQLite file. A gallery remembers its detector and embedder, and refuses another
/// embedder. Any number of threads may share one.
class MIEN_API Gallery {
 public:
  /// Throws if there is no such file.
  static Gallery open(const std::filesystem::path& path, const EngineOptions& options = {});
  static Gallery open_or_create(const std::filesystem::path& path, const EngineOptions& options = {});

  /// Stores each portrait's dominant face under its name. Enrolling a picture again changes nothing.
  void enroll(std::span<const Portrait> portraits, const EnrollmentSink& sink);
  /// Throws if the portrait cannot be enrolled.
  Enrollment enroll(const Portrait& portrait);
  /// Stores faces without their pictures, and so without crops. One that is refused has an `error`.
  std::vector<Enrollment> enroll(std::span<const NamedFace> faces);
  /// Throws if the face cannot be enrolled.
  Enrollment enroll(const std::string& name, const Face& face);

  /// Finds the faces and names those of known people. With a threshold, a name is given twice in one
  /// picture only if both faces clearly show that person, as in a mirror.
  std::vector<Face> identify(const Picture& picture, const IdentifyOptions& options = {}) const;
  void identify(std::span<const Picture> pictures, const PhotoSink& sink,
                const IdentifyOptions& options = {}) const;
  /// Names faces by the embeddings that they have. Each is named on its own, so a name may be given twice.
  /// Throws if an embedding cannot be one of the gallery's embedder.
  std::vector<Face> identify(std::span<const Face> faces, const IdentifyOptions& options = {}) const;
  Face identify(const Face& face, const IdentifyOptions& options = {}) const;
  /// For each of the face's `matches`, the similarity that it needs by default to get that person's name.
  std::vector<float> thresholds(const Face& face) const;

  /// Everyone, by name, or only those who bear `name` as `enroll` reads it. Each `similarity` is 0.
  std::vector<Match> people(const std::optional<std::string>& name = {}) const;
  /// Adds someone who has no face yet. Throws if the name is in use.
  Match add_person(const std::string& name);
  /// The enrolled faces of everyone, or of those who bear `name`, oldest first. Each has only its `id` and
  /// `identity`.
  std::vector<Face> enrolled(const std::optional<std::string>& name = {}) const;
  /// One of those, with its `embedding` and `quality` too. Empty if no enrolled face has this id.
  std::optional<Face> enrolled_face(std::int64_t id) const;

  // The next two erase for good, with the corrections that concerned what they erase. Unlike
  // `Collection::forget`, they leave no hashes. The rows are overwritten at once. The next
  // `Collection::index` rewrites the file; for one over 16 MiB, the next that comes two minutes later.

  /// Erases the enrolled faces among these, and returns them as `enrolled` does. Their people stay.
  std::vector<Face> unenroll(std::span<const std::int64_t> faces);
  /// Erases these people and their enrolled faces. Their indexed faces only lose the name.
  void remove_people(std::span<const Match> people);

  /// Whether anyone came from an address book, so that a Match may have a `uid` or an `email`.
  bool has_contacts() const;

 private:
  class State;
  explicit Gallery(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace mien
