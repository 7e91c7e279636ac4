#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "mien/options.h"
#include "search/enrolled_faces.h"

namespace mien::store {

namespace sqlite {
// Only this layer knows what these are. Others hand a Database from a transaction to its typed calls.
class Database;
class Statement;
}  // namespace sqlite

using search::Contact;
using search::EnrolledFaces;
using search::Id;
using search::NamedPerson;
using sqlite::Database;
using sqlite::Statement;

/// The models that a gallery was built with.
struct ModelSignature {
  std::string detector;        ///< A name or an absolute path.
  std::string embedder;        ///< A name or an absolute path.
  std::string fingerprint;     ///< Of the embedder's weights and preprocessing.
  std::string detector_input;  ///< As in EngineOptions; empty if none was given.
  std::string embedder_input;
  Preset preset = Preset::kFast;
  std::string thresholds;  ///< The text of a file from `evaluate`; empty for the built-in ones.
};

/// A connection to a gallery, which runs transactions. Every error names the file. One thread at a time.
class GalleryFile {
 public:
  enum class Mode { kMustExist, kCreate };
  using Work = std::function<void(Database&)>;

  /// With kCreate, a missing file is made by the first `write` with a signature.
  GalleryFile(const std::filesystem::path& path, Mode mode);

  GalleryFile(GalleryFile&&) = default;
  GalleryFile& operator=(GalleryFile&&) = default;
  ~GalleryFile() = default;

  /// Another connection to the same file. Threads may call this at once.
  GalleryFile new_connection() const;

  const std::string& name() const { return name_; }
  const std::filesystem::path& path() const { return path_; }
  /// Empty until the first `write` with a signature.
  std::optional<ModelSignature> signature();

  /// Does nothing while the gallery is empty. An older format has only its own tables.
  void read_as_stored(const Work& work);
  /// As `read_as_stored`, but the tables that an older format lacks are there, and empty.
  void read(const Work& work);

  /// Calls `step` until it returns false, in as many calls of `read` as keep each one short.
  void read_in_turns(const std::function<bool(Database&)>& step);
  /// The same, with a call of work(database, item) for each item.
  template <typename Items, typename ItemWork>
  void read_each(const Items& items, const ItemWork& work) {
    auto next = std::begin(items);
    if (next == std::end(items)) return;
    read_in_turns([&](Database& database) {
      work(database, *next);
      return ++next != std::end(items);
    });
  }

  /// What `query` returns within a `read`. While the gallery is empty, the default value of its type.
  template <typename Query>
  auto fetch(const Query& query) {
    std::invoke_result_t<Query, Database&> result{};
    read([&](Database& database) { result = query(database); });
    return result;
  }

  /// Upgrades an older format first. Throws if the gallery is empty.
  void write(const Work& work);
  /// The first call stores the signature. A later call with another fingerprint throws, and one with other
  /// thresholds stores them.
  void write(const ModelSignature& signature, const Work& work);

  /// If a transaction has called `request_vacuum`, rewrites the file, so that no byte of a deleted row is
  /// left.
  void vacuum_if_requested();

 private:
  GalleryFile() = default;

  bool connect();
  void transact(const ModelSignature* signature, const Work& work);

  std::string name_;            // The path as it was given, for messages.
  std::filesystem::path path_;  // Absolute, so that a change of working directory does not move the gallery.
  std::shared_ptr<Database> database_;
};

/// Between two write transactions of a long job: pauses, so that a writer who waits gets the lock.
void let_others_write();

/// A number that changes when another connection commits.
std::int64_t data_version(Database& database);

void request_vacuum(Database& database);
/// The same, but for a large file it counts only two minutes after the last such call, so that a series of
/// erasures waits for no rewrite.
void request_vacuum_after_a_pause(Database& database);

ModelSignature read_signature(Database& database);
void write_signature(Database& database, const ModelSignature& signature);

}  // namespace mien::store
