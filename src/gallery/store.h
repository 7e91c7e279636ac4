#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mien/face.h"

namespace mien::gallery {

/// The models that a gallery was built with.
struct Recipe {
  std::string detector;        ///< A name or an absolute path.
  std::string embedder;        ///< Likewise.
  std::string fingerprint;     ///< Of the embedder's weights and preprocessing.
  std::string detector_input;  ///< As in EngineOptions; empty if none was given.
  std::string embedder_input;
};

struct NewFace {
  std::string name;
  std::string source;              ///< The picture's path or name, in any encoding.
  std::string picture_digest;      ///< Identifies the picture's pixels.
  Face face;                       ///< With its embedding.
  std::vector<std::uint8_t> crop;  ///< The aligned crop, as a picture file.
};

struct StoredFace {
  std::int64_t id = 0;
  std::int64_t person = 0;
  std::string name;    ///< Differs from the new face's when the picture was enrolled as someone else.
  bool added = false;  ///< False when the picture was there already.
};

/// Everything that a search needs, as one consistent reading.
struct Contents {
  struct Person {
    std::int64_t id = 0;
    std::string name;
  };
  std::vector<Person> people;  ///< Those with at least one face, by id.
  int dimensions = 0;
  std::vector<float> embeddings;  ///< [faces][dimensions]
  std::vector<int> owners;        ///< [faces]: an index into `people`.
};

/// The gallery's SQLite file. Every error names the file. One thread at a time.
class Store {
 public:
  enum class Mode { kMustExist, kCreate };

  /// With kCreate, a missing file is made by the first `add` that stores a face.
  Store(std::filesystem::path path, Mode mode);
  ~Store();

  /// Empty until the first face is added.
  std::optional<Recipe> recipe();

  /// Adds the faces in one transaction. The first one fixes the recipe; after that another fingerprint
  /// throws. A picture that is there already is left as it is.
  std::vector<StoredFace> add(const Recipe& recipe, std::span<const NewFace> faces);

  /// The same object until this or another connection changes the file.
  std::shared_ptr<const Contents> contents();

  std::vector<std::uint8_t> crop(std::int64_t id);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// `name` without surrounding white space. Throws if it is empty, too long or holds control characters.
std::string checked_name(std::string_view name);

}  // namespace mien::gallery
