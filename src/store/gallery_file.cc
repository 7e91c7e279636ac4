#include "store/gallery_file.h"

#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"
#include "store/format.h"

namespace mien::store {
namespace {

namespace fs = std::filesystem;
using sqlite::Transaction;

void check_same_embedder(const ModelSignature& stored, const ModelSignature& given) {
  if (stored.fingerprint == given.fingerprint) return;
  if (stored.embedder == given.embedder) {
    fail(kConflict, "the gallery was built with another version of {}. Use that one, or start a new gallery.",
         stored.embedder);
  }
  fail(kConflict, "the gallery was built with {}, not {}. Leave out --embedder, or start a new gallery.",
       stored.embedder, given.embedder);
}

std::int64_t unix_milliseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace

GalleryFile::GalleryFile(const fs::path& path, Mode mode) : name_(path.string()) {
  if (path.empty()) fail("the gallery's path is empty");
  with_context(name_, [&] {
    std::error_code error;
    path_ = fs::absolute(path, error);
    if (error) fail(kResource, "the file cannot be opened ({})", error.message());
    if (connect()) return;
    if (mode == Mode::kMustExist)
      fail(kNotFound, "there is no such gallery. `mien enroll` or `mien index` makes one.");
    if (!fs::is_directory(path_.parent_path(), error))
      fail(kNotFound, "there is no folder {}", path.parent_path().string());
  });
  signature();  // Refuses an unusable file now, before any work is spent on it.
}

GalleryFile GalleryFile::new_connection() const {
  GalleryFile other;
  other.name_ = name_;
  other.path_ = path_;
  return other;
}

/// Whether there is a file, which another process may have made since the last call.
bool GalleryFile::connect() {
  if (database_) return true;
  std::error_code error;
  const fs::file_type type = fs::status(path_, error).type();
  if (type == fs::file_type::not_found) return false;
  if (error) fail(kResource, "the file cannot be opened ({})", error.message());
  if (type == fs::file_type::directory) fail("this is a folder, not a gallery file");
  if (type != fs::file_type::regular) fail("this is not an ordinary file");
  database_ = std::make_shared<Database>(open_gallery_file(path_));
  return true;
}

std::optional<ModelSignature> GalleryFile::signature() {
  std::optional<ModelSignature> signature;
  read_as_stored([&](Database& database) { signature = read_signature(database); });
  return signature;
}

void GalleryFile::read_as_stored(const Work& work) {
  with_context(name_, [&] {
    if (!connect()) return;
    const Transaction transaction(*database_, Transaction::Kind::kRead);
    if (has_tables(*database_, path_)) work(*database_);
  });
}

void GalleryFile::read(const Work& work) {
  read_as_stored([&](Database& database) {
    create_missing_tables(database);
    work(database);
  });
}

void GalleryFile::read_in_turns(const std::function<bool(Database&)>& step) {
  constexpr std::chrono::milliseconds kTurn{30};  // A writer waits for it.
  for (bool has_more = true; std::exchange(has_more, false);) {
    read([&](Database& database) {
      const auto end = std::chrono::steady_clock::now() + kTurn;
      has_more = step(database);
      while (has_more && std::chrono::steady_clock::now() < end) has_more = step(database);
    });
  }
}

void GalleryFile::write(const Work& work) { transact(nullptr, work); }

void GalleryFile::write(const ModelSignature& signature, const Work& work) { transact(&signature, work); }

void GalleryFile::transact(const ModelSignature* signature, const Work& work) {
  with_context(name_, [&] {
    if (!database_ && signature != nullptr) create_gallery_file(path_);
    if (!connect()) fail("the gallery is empty");
    Transaction transaction(*database_, Transaction::Kind::kWrite);
    if (!has_tables(*database_, path_)) {
      if (signature == nullptr) fail("the gallery is empty");
      create_tables(*database_);
      write_signature(*database_, *signature);
    }
    if (signature != nullptr) {
      const ModelSignature stored = read_signature(*database_);
      check_same_embedder(stored, *signature);
      if (!signature->thresholds.empty() && signature->thresholds != stored.thresholds)
        database_->run("REPLACE INTO meta VALUES ('thresholds', ?)", signature->thresholds);
    }
    upgrade_tables(*database_);
    erase_means_as_faces_change(*database_);
    work(*database_);
    transaction.commit();
  });
}

void GalleryFile::vacuum_if_requested() {
  bool asked = false;
  read_as_stored([&](Database& database) {
    asked = database.integer("SELECT 1 FROM meta WHERE key = 'unscrubbed' OR key = 'scrub_at' AND value <= ?",
                             unix_milliseconds()) != 0;
  });
  if (!asked) return;
  with_context(name_, [&] {
    const Id request = database_->integer("SELECT value FROM meta WHERE key = 'unscrubbed'");
    const Id due = database_->integer("SELECT value FROM meta WHERE key = 'scrub_at'");
    database_->run_script("VACUUM");
    database_->run("DELETE FROM meta WHERE key = 'scrub_at' AND value = ?", due);
    database_->run("DELETE FROM meta WHERE key = 'unscrubbed' AND value = ?", request);
  });
}

void let_others_write() { std::this_thread::sleep_for(3 * sqlite::kLockPollInterval); }

std::int64_t data_version(Database& database) { return database.integer("PRAGMA data_version"); }

void request_vacuum(Database& database) {
  database.run("INSERT INTO meta VALUES ('unscrubbed', 1) ON CONFLICT (key) DO UPDATE SET value = value + 1");
}

void request_vacuum_after_a_pause(Database& database) {
  constexpr std::int64_t kBytesThatAreQuickToRewrite = 16 << 20;
  constexpr std::int64_t kPauseInMilliseconds = 120'000;
  const std::int64_t bytes = database.integer("PRAGMA page_count") * database.integer("PRAGMA page_size");
  database.run("REPLACE INTO meta VALUES ('scrub_at', ?)",
               unix_milliseconds() + (bytes > kBytesThatAreQuickToRewrite ? kPauseInMilliseconds : 0));
}

ModelSignature read_signature(Database& database) {
  const auto text = [&](std::string_view key, bool required) {
    Statement row = database.query("SELECT value FROM meta WHERE key = ?", key);
    if (row.step()) return row.text(0);
    if (required) fail("the gallery is damaged (it does not record its {})", key);
    return std::string();
  };
  return {
      text("detector", true),        text("embedder", true),
      text("fingerprint", true),     text("detector_input", false),
      text("embedder_input", false), text("preset", false) == "accurate" ? Preset::kAccurate : Preset::kFast,
      text("thresholds", false)};
}

void write_signature(Database& database, const ModelSignature& signature) {
  database.run(
      "REPLACE INTO meta VALUES ('detector', ?), ('embedder', ?), ('fingerprint', ?), "
      "('detector_input', ?), ('embedder_input', ?), ('preset', ?), ('thresholds', ?)",
      signature.detector, signature.embedder, signature.fingerprint, signature.detector_input,
      signature.embedder_input, std::string_view(signature.preset == Preset::kAccurate ? "accurate" : ""),
      signature.thresholds);
  database.run(
      "DELETE FROM meta WHERE key IN ('detector_input', 'embedder_input', 'preset', 'thresholds') AND value "
      "= ''");
}

}  // namespace mien::store
