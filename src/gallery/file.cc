#include "gallery/file.h"

#include <system_error>

#include "base/error.h"
#include "gallery/store_format.h"

namespace mien::gallery {
namespace {

namespace fs = std::filesystem;
using sqlite::Database;
using sqlite::Statement;
using sqlite::Transaction;

void check_same_embedder(const Recipe& stored, const Recipe& given) {
  if (stored.fingerprint == given.fingerprint) return;
  if (stored.embedder == given.embedder) {
    fail("the gallery was built with another version of {}. Use that one, or start a new gallery.",
         stored.embedder);
  }
  fail("the gallery was built with {}, not {}. Leave out --embedder, or start a new gallery.",
       stored.embedder, given.embedder);
}

}  // namespace

File::File(const fs::path& path, Mode mode) : name_(path.string()) {
  if (path.empty()) fail("the gallery's path is empty");
  about(name_, [&] {
    std::error_code error;
    path_ = fs::absolute(path, error);
    if (error) fail("the file cannot be opened ({})", error.message());
    if (connect()) return;
    if (mode == Mode::kMustExist) fail("there is no such gallery. `mien enroll` or `mien index` makes one.");
    if (!fs::is_directory(path_.parent_path(), error))
      fail("there is no folder {}", path.parent_path().string());
  });
  recipe();  // Refuses an unusable file now, before any work is spent on it.
}

File File::twin() const {
  File other;
  other.name_ = name_;
  other.path_ = path_;
  return other;
}

/// Whether there is a file, which another process may have made since the last call.
bool File::connect() {
  if (database_) return true;
  std::error_code error;
  const fs::file_type type = fs::status(path_, error).type();
  if (type == fs::file_type::not_found) return false;
  if (error) fail("the file cannot be opened ({})", error.message());
  if (type == fs::file_type::directory) fail("this is a folder, not a gallery file");
  if (type != fs::file_type::regular) fail("this is not an ordinary file");
  database_ = open_gallery_file(path_);
  return true;
}

std::optional<Recipe> File::recipe() {
  std::optional<Recipe> recipe;
  read_as_stored([&](Database& database) { recipe = read_recipe(database); });
  return recipe;
}

void File::read_as_stored(const Work& work) {
  about(name_, [&] {
    if (!connect()) return;
    const Transaction transaction(*database_, Transaction::Kind::kRead);
    if (has_tables(*database_, path_)) work(*database_);
  });
}

void File::read(const Work& work) {
  read_as_stored([&](Database& database) {
    stand_in_for_new_tables(database);
    work(database);
  });
}

void File::write(const Work& work) { transact(nullptr, work); }

void File::write(const Recipe& recipe, const Work& work) { transact(&recipe, work); }

void File::transact(const Recipe* recipe, const Work& work) {
  about(name_, [&] {
    if (!database_ && recipe != nullptr) create_gallery_file(path_);
    if (!connect()) fail("the gallery is empty");
    Transaction transaction(*database_, Transaction::Kind::kWrite);
    if (!has_tables(*database_, path_)) {
      if (recipe == nullptr) fail("the gallery is empty");
      create_tables(*database_);
      write_recipe(*database_, *recipe);
    }
    if (recipe != nullptr) check_same_embedder(read_recipe(*database_), *recipe);
    upgrade_tables(*database_);
    work(*database_);
    transaction.commit();
  });
}

void File::scrub() {
  bool asked = false;
  read_as_stored([&](Database& database) {
    asked = database.integer("SELECT 1 FROM meta WHERE key = 'unscrubbed'") != 0;
  });
  if (!asked) return;
  about(name_, [&] {
    const Id request = database_->integer("SELECT value FROM meta WHERE key = 'unscrubbed'");
    database_->run_script("VACUUM");
    database_->run("DELETE FROM meta WHERE key = 'unscrubbed' AND value = ?", request);
  });
}

void ask_for_scrub(Database& database) {
  database.run("INSERT INTO meta VALUES ('unscrubbed', 1) ON CONFLICT (key) DO UPDATE SET value = value + 1");
}

Recipe read_recipe(Database& database) {
  const auto text = [&](std::string_view key, bool required) {
    Statement row = database.query("SELECT value FROM meta WHERE key = ?", key);
    if (row.step()) return std::string(row.text(0));
    if (required) fail("the gallery is damaged (it does not record its {})", key);
    return std::string();
  };
  return {text("detector", true), text("embedder", true), text("fingerprint", true),
          text("detector_input", false), text("embedder_input", false)};
}

void write_recipe(Database& database, const Recipe& recipe) {
  database.run(
      "REPLACE INTO meta VALUES ('detector', ?), ('embedder', ?), ('fingerprint', ?), "
      "('detector_input', ?), ('embedder_input', ?)",
      recipe.detector, recipe.embedder, recipe.fingerprint, recipe.detector_input, recipe.embedder_input);
  database.run("DELETE FROM meta WHERE key LIKE '%input' AND value = ''");
}

}  // namespace mien::gallery
