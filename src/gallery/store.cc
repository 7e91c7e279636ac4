#include "gallery/store.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <system_error>

#include "base/error.h"
#include "gallery/sqlite.h"
#include "gallery/store_format.h"

namespace mien::gallery {
namespace {

namespace fs = std::filesystem;
using sqlite::Database;
using sqlite::Statement;
using sqlite::Transaction;

static_assert(std::endian::native == std::endian::little, "floats are stored as they lie in memory");
static_assert(sizeof(Point) == 2 * sizeof(float));

constexpr std::int64_t kMaxDimensions = 1 << 20;

template <typename Element>
std::span<const std::uint8_t> bytes_of(const std::vector<Element>& elements) {
  return {reinterpret_cast<const std::uint8_t*>(elements.data()), elements.size() * sizeof(Element)};
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

Statement meta_value(Database& database, std::string_view key) {
  Statement row = database.query("SELECT value FROM meta WHERE key = ?", key);
  if (!row.step()) fail("the gallery is damaged (it does not record its {})", key);
  return row;
}

Recipe read_recipe(Database& database) {
  const auto text = [&](std::string_view key) { return std::string(meta_value(database, key).text(0)); };
  const auto text_if_any = [&](std::string_view key) {
    Statement row = database.query("SELECT value FROM meta WHERE key = ?", key);
    return row.step() ? std::string(row.text(0)) : "";
  };
  return {text("detector"), text("embedder"), text("fingerprint"), text_if_any("detector_input"),
          text_if_any("embedder_input")};
}

std::int64_t read_dimensions(Database& database) {
  const std::int64_t dimensions = meta_value(database, "dimensions").integer(0);
  if (dimensions < 1 || dimensions > kMaxDimensions) {
    fail("the gallery is damaged (it records embeddings of {} values)", dimensions);
  }
  return dimensions;
}

void write_meta(Database& database, const Recipe& recipe, std::int64_t dimensions) {
  database
      .query(
          "INSERT INTO meta (key, value) VALUES ('detector', ?), ('embedder', ?), ('fingerprint', ?), "
          "('dimensions', ?)",
          recipe.detector, recipe.embedder, recipe.fingerprint, dimensions)
      .step();
  const auto write_if_any = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) database.query("INSERT INTO meta (key, value) VALUES (?, ?)", key, text).step();
  };
  write_if_any("detector_input", recipe.detector_input);
  write_if_any("embedder_input", recipe.embedder_input);
}

void check_same_embedder(const Recipe& stored, const Recipe& given) {
  if (stored.fingerprint == given.fingerprint) return;
  if (stored.embedder == given.embedder) {
    fail("the gallery was built with another version of {}. Use that one, or start a new gallery.",
         stored.embedder);
  }
  fail("the gallery was built with {}, not {}. Leave out --embedder, or start a new gallery.",
       stored.embedder, given.embedder);
}

void check_storable(const NewFace& entry) {
  checked_name(entry.name);
  const Face& face = entry.face;
  if (face.embedding.empty() || std::ssize(face.embedding) > kMaxDimensions) {
    fail("the embedding of {} has {} values, not from 1 to {}", entry.source, face.embedding.size(),
         kMaxDimensions);
  }
  const std::array measures = {face.box.x, face.box.y, face.box.width, face.box.height, face.score};
  if (!all_finite(face.embedding) || !all_finite(measures))
    fail("the face in {} has values that are not finite", entry.source);
}

std::optional<StoredFace> find_enrolled(Database& database, std::string_view picture_digest) {
  Statement row = database.query(
      "SELECT faces.id, person, name FROM faces JOIN people ON people.id = person "
      "WHERE picture = ? ORDER BY faces.id LIMIT 1",
      picture_digest);
  if (!row.step()) return std::nullopt;
  return StoredFace{.id = row.integer(0), .person = row.integer(1), .name = std::string(row.text(2))};
}

std::int64_t find_or_add_person(Database& database, std::string_view name) {
  Statement oldest = database.query("SELECT id FROM people WHERE name = ? ORDER BY id LIMIT 1", name);
  return oldest.step() ? oldest.integer(0) : database.insert("INSERT INTO people (name) VALUES (?)", name);
}

StoredFace insert_face(Database& database, const NewFace& entry) {
  const Face& face = entry.face;
  StoredFace stored{.name = checked_name(entry.name), .added = true};
  stored.person = find_or_add_person(database, stored.name);
  stored.id = database.insert(
      "INSERT INTO faces (person, picture, source, x, y, width, height, score, landmarks, embedding) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      stored.person, entry.picture_digest, entry.source, face.box.x, face.box.y, face.box.width,
      face.box.height, face.score, bytes_of(face.landmarks), bytes_of(face.embedding));
  database.insert("INSERT INTO crops (face, image) VALUES (?, ?)", stored.id, entry.crop);
  return stored;
}

std::vector<Contents::Person> read_people(Database& database) {
  std::vector<Contents::Person> people;
  Statement row =
      database.query("SELECT id, name FROM people WHERE id IN (SELECT person FROM faces) ORDER BY id");
  while (row.step()) people.push_back({row.integer(0), std::string(row.text(1))});
  return people;
}

Contents read_contents(Database& database) {
  Contents contents{.people = read_people(database),
                    .dimensions = static_cast<int>(read_dimensions(database))};
  const std::size_t dimensions = contents.dimensions;
  const std::size_t faces = database.integer("SELECT count(person) FROM faces");

  Statement row = database.query("SELECT id, person, embedding FROM faces ORDER BY id");
  while (row.step()) {
    if (row.is_null(1)) continue;
    const std::int64_t id = row.integer(0);
    const auto owner = std::ranges::lower_bound(contents.people, row.integer(1), {}, &Contents::Person::id);
    if (owner == contents.people.end() || owner->id != row.integer(1)) {
      fail("the gallery is damaged (face {} belongs to a person who is not there)", id);
    }
    const std::span<const std::uint8_t> bytes = row.blob(2);
    if (bytes.size() != dimensions * sizeof(float)) {
      fail("the gallery is damaged (the embedding of face {} has {} bytes, not {})", id, bytes.size(),
           dimensions * sizeof(float));
    }
    // Only now that a row has confirmed `dimensions`.
    if (contents.owners.empty()) contents.embeddings.reserve(faces * dimensions);
    contents.embeddings.resize(contents.embeddings.size() + dimensions);
    const std::span<float> embedding = std::span(contents.embeddings).last(dimensions);
    std::memcpy(embedding.data(), bytes.data(), bytes.size());
    if (!all_finite(embedding)) fail("the gallery is damaged (the embedding of face {} is not finite)", id);
    contents.owners.push_back(static_cast<int>(owner - contents.people.begin()));
  }
  return contents;
}

}  // namespace

struct Store::State {
  std::string name;  ///< The path as it was given, for messages.
  fs::path path;     ///< Absolute, so that a change of working directory does not move the gallery.
  std::optional<Database> database;
  std::shared_ptr<const Contents> contents;  ///< The last reading; null after a change of our own.
  std::int64_t data_version = 0;             ///< SQLite's count of others' changes, at that reading.
  const std::shared_ptr<const Contents> no_contents = std::make_shared<Contents>();

  /// Whether there is a file, which another process may have made since the last call.
  bool connect() {
    if (database) return true;
    std::error_code error;
    const fs::file_type type = fs::status(path, error).type();
    if (type == fs::file_type::not_found) return false;
    if (error) fail("the file cannot be opened ({})", error.message());
    if (type == fs::file_type::directory) fail("this is a folder, not a gallery file");
    if (type != fs::file_type::regular) fail("this is not an ordinary file");
    database = open_gallery_file(path);
    return true;
  }

  /// What `reading` returns within a transaction, or nothing while the gallery has no tables.
  template <typename Reading>
  auto read(const Reading& reading) {
    return about(name, [&]() -> std::optional<decltype(reading(*database))> {
      if (!connect()) return std::nullopt;
      const Transaction transaction(*database, Transaction::Kind::kRead);
      if (!has_tables(*database, path)) return std::nullopt;
      return reading(*database);
    });
  }

  std::vector<StoredFace> add(const Recipe& recipe, std::span<const NewFace> faces) {
    std::ranges::for_each(faces, check_storable);
    if (!database) create_gallery_file(path);
    if (!connect()) fail("the file was deleted as it was being created");

    Transaction transaction(*database, Transaction::Kind::kWrite);
    if (!has_tables(*database, path)) {
      create_tables(*database);
      write_meta(*database, recipe, std::ssize(faces.front().face.embedding));
    }
    check_same_embedder(read_recipe(*database), recipe);
    const std::int64_t dimensions = read_dimensions(*database);

    std::vector<StoredFace> stored;
    for (const NewFace& entry : faces) {
      if (std::ssize(entry.face.embedding) != dimensions) {
        fail("the embedding of {} has {} values, and the gallery's have {}", entry.source,
             entry.face.embedding.size(), dimensions);
      }
      const std::optional<StoredFace> known = find_enrolled(*database, entry.picture_digest);
      stored.push_back(known ? *known : insert_face(*database, entry));
    }
    if (std::ranges::any_of(stored, &StoredFace::added)) {
      contents.reset();
      transaction.commit();
    }
    return stored;
  }
};

Store::Store(fs::path path, Mode mode) : state_(std::make_unique<State>()) {
  if (path.empty()) fail("the gallery's path is empty");
  state_->name = path.string();
  about(state_->name, [&] {
    std::error_code error;
    state_->path = fs::absolute(path, error);
    if (error) fail("the file cannot be opened ({})", error.message());
    if (state_->connect()) return;
    if (mode == Mode::kMustExist) fail("there is no such gallery. `mien enroll` makes one.");
    if (!fs::is_directory(state_->path.parent_path(), error))
      fail("there is no folder {}", path.parent_path().string());
  });
  recipe();  // Refuses an unusable file now, before any work is spent on it.
}

Store::~Store() = default;

std::optional<Recipe> Store::recipe() { return state_->read(read_recipe); }

std::vector<StoredFace> Store::add(const Recipe& recipe, std::span<const NewFace> faces) {
  if (faces.empty()) return {};
  return about(state_->name, [&] { return state_->add(recipe, faces); });
}

std::shared_ptr<const Contents> Store::contents() {
  const auto current = [&](Database& database) {
    const std::int64_t data_version = database.integer("PRAGMA data_version");
    if (!state_->contents || data_version != state_->data_version) {
      state_->contents = std::make_shared<Contents>(read_contents(database));
      state_->data_version = data_version;
    }
    return state_->contents;
  };
  return state_->read(current).value_or(state_->no_contents);
}

std::vector<std::uint8_t> Store::crop(std::int64_t id) {
  auto image = state_->read([&](Database& database) {
    Statement row = database.query("SELECT image FROM crops WHERE face = ?", id);
    if (!row.step()) fail("there is no face {}", id);
    const std::span<const std::uint8_t> bytes = row.blob(0);
    return std::vector(bytes.begin(), bytes.end());
  });
  if (!image) fail("{}: there is no face {}", state_->name, id);
  return std::move(*image);
}

}  // namespace mien::gallery
