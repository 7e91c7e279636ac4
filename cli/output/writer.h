#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "console.h"
#include "mien/face.h"
#include "mien/gallery.h"
#include "mien/picture.h"
#include "options.h"
#include "output/value.h"

namespace mien::cli {

/// Which fields a command prints for a face, besides its box, score and landmarks.
struct OutputFields {
  bool embedding = false;
  bool identity = false;    ///< name, person and similarity.
  int matches = 0;          ///< The most matches that a face can have.
  bool enrollment = false;  ///< name, person, id and added.
  bool stored = false;      ///< name, person, id and group.
  bool similarity = false;  ///< Adds similarity to `stored`.
  bool contacts = false;    ///< Columns for uid and email. JSON has them for anyone who has either.
  bool scenes = false;      ///< In CSV: columns for start, end and time.
  bool left_clear = false;  ///< In JSON: the photo's faces that were not covered, with their names.
  // `make_writer` fills in the rest, from the options.
  std::vector<std::string> attributes;  ///< The classifiers' names.
  bool quality = false;                 ///< A column for it. JSON has it for every face that is embedded.
  bool liveness = false;
  bool mesh = false;
  bool crop = false;
};

inline const char* name_of(Direction direction) {
  constexpr const char* kNames[] = {"straight", "left", "right", "up"};
  return kNames[static_cast<int>(direction)];
}

/// The titles of one attribute's columns, with the comma before each.
std::string csv_attribute_titles(const std::string& name);

/// The face's attribute of this name, or null. A stored face may lack it.
inline const Attribute* attribute_of(const Face& face, const std::string& name) {
  const auto found = std::ranges::find(face.attributes, name, &Attribute::name);
  return found != face.attributes.end() ? &*found : nullptr;
}

/// The result for one picture.
struct Result {
  Photo photo;
  std::int64_t id = 0;  ///< With OutputFields::enrollment, the enrolled face's id.
  bool added = false;   ///< With OutputFields::enrollment, false if the gallery already had it.
  std::vector<std::filesystem::path> crops;  ///< Each face's file; empty if they could not be written.

  /// Of one of `photo.faces`; empty if it has no file.
  std::string_view crop_of(const Face& face) const {
    return crops.empty() ? std::string_view() : crops[&face - photo.faces.data()].native();
  }
};

Result result_of(Enrollment outcome);

// The JSON of one picture, and of a person or group.
Members photo_members(std::string_view file, const Result& result, const OutputFields& fields);
Members someone_members(const Someone& someone);
/// The number that stands for them as `who`.
inline std::int64_t number_of(const Someone& someone) {
  return someone.person != 0 ? someone.person : someone.groups[0];
}

/// Prints results as they come, in one format.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual void write(std::string_view file, const Result& result) = 0;
  /// The message has already gone to standard error. JSON also records it among the results.
  virtual void write_error(std::string_view /*file*/, std::string_view /*cause*/) {}
  virtual void finish() {}
};

std::unique_ptr<Writer> make_json_writer(const OutputFields& fields, Console& console);
std::unique_ptr<Writer> make_csv_writer(const OutputFields& fields, Console& console);
/// The names of `pictures` set the first column's width.
std::unique_ptr<Writer> make_table_writer(const OutputFields& fields, std::span<const Picture> pictures,
                                          Console& console);
/// The writer for `options.format`.
std::unique_ptr<Writer> make_writer(const Options& options, OutputFields fields,
                                    std::span<const Picture> pictures, Console& console);

}  // namespace mien::cli
