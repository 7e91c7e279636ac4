#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gallery/file.h"
#include "gallery/spelling.h"
#include "mien/face.h"

namespace mien::gallery {

/// A person's entry in an address book.
struct Contact {
  std::string uid;
  std::string email;

  bool empty() const { return uid.empty() && email.empty(); }
};

struct NewFace {
  std::string name;
  std::string source;              ///< The picture's path or name, in any encoding.
  std::string picture_digest;      ///< Identifies the picture's pixels.
  Face face;                       ///< With its embedding.
  std::vector<std::uint8_t> crop;  ///< The aligned crop, as a picture file.
  std::string content;             ///< As a photo's.
  Contact contact;
};

struct StoredFace {
  std::int64_t id = 0;
  std::int64_t person = 0;
  std::string name;
  bool added = false;    ///< False when the picture was there already.
  bool clashes = false;  ///< Whether it was there as someone else.
};

/// Everything that a search needs, as one consistent reading.
struct Contents {
  using Person = NamedPerson;
  std::vector<Person> people;  ///< Those with at least one face, by id.
  int dimensions = 0;
  std::vector<float> embeddings;   ///< [faces][dimensions]
  std::vector<int> owners;         ///< [faces]: an index into `people`.
  std::map<Id, Contact> contacts;  ///< By person.
};

/// A gallery's named faces. Every error names the file. One thread at a time.
class Store {
 public:
  using Mode = File::Mode;

  /// With kCreate, a missing file is made by the first `add` that stores a face.
  Store(const std::filesystem::path& path, Mode mode) : file_(path, mode) {}

  /// Empty until the first face is added.
  std::optional<Recipe> recipe() { return file_.recipe(); }

  /// Adds the faces in one transaction. The first one fixes the recipe; after that another fingerprint
  /// throws. A picture that is there already is left as it is.
  std::vector<StoredFace> add(const Recipe& recipe, std::span<const NewFace> faces);

  /// The same object until this or another connection changes the file.
  std::shared_ptr<const Contents> contents();

  std::vector<std::uint8_t> crop(std::int64_t id);

 private:
  File file_;
  std::shared_ptr<const Contents> contents_ = std::make_shared<Contents>();
  std::optional<std::int64_t> data_version_;  // SQLite's count of others' changes, when `contents_` was read.
};

std::map<Id, Contact> read_contacts(sqlite::Database& database);

/// `name` without surrounding white space. Throws if it is empty, too long or holds control characters.
std::string checked_name(std::string_view name);

}  // namespace mien::gallery
