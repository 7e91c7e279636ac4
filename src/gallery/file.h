#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "gallery/sqlite.h"

namespace mien::gallery {

using Id = std::int64_t;  ///< Of a row; 0 for none.

/// The models that a gallery was built with.
struct Recipe {
  std::string detector;        ///< A name or an absolute path.
  std::string embedder;        ///< Likewise.
  std::string fingerprint;     ///< Of the embedder's weights and preprocessing.
  std::string detector_input;  ///< As in EngineOptions; empty if none was given.
  std::string embedder_input;
};

/// A connection to a gallery, which runs transactions. Every error names the file. One thread at a time.
class File {
 public:
  enum class Mode { kMustExist, kCreate };
  using Work = std::function<void(sqlite::Database&)>;

  /// With kCreate, a missing file is made by the first `write` with a recipe.
  File(const std::filesystem::path& path, Mode mode);

  /// Another connection to the same file. Threads may call this at once.
  File twin() const;

  const std::string& name() const { return name_; }
  const std::filesystem::path& path() const { return path_; }
  /// Empty until the first `write` with a recipe.
  std::optional<Recipe> recipe();

  /// Does nothing while the gallery is empty. An older format has only its own tables.
  void read_as_stored(const Work& work);
  /// Likewise, but the tables that an older format lacks are there, and empty.
  void read(const Work& work);

  /// Upgrades an older format first. Throws if the gallery is empty.
  void write(const Work& work);
  /// The first one fixes the recipe; after that another fingerprint throws.
  void write(const Recipe& recipe, const Work& work);

  /// If a transaction has called `ask_for_scrub`, rewrites the file, so that no byte of a deleted row is
  /// left.
  void scrub();

 private:
  File() = default;

  bool connect();
  void transact(const Recipe* recipe, const Work& work);

  std::string name_;            // The path as it was given, for messages.
  std::filesystem::path path_;  // Absolute, so that a change of working directory does not move the gallery.
  std::optional<sqlite::Database> database_;
};

void ask_for_scrub(sqlite::Database& database);

Recipe read_recipe(sqlite::Database& database);
void write_recipe(sqlite::Database& database, const Recipe& recipe);

}  // namespace mien::gallery
