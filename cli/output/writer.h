#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "console.h"
#include "mien/face.h"
#include "mien/picture.h"
#include "options.h"

namespace mien::cli {

/// What a command tells of a face besides its box, score and landmarks.
struct OutputFields {
  bool embedding = false;
  bool identity = false;    ///< name, person and similarity.
  int matches = 0;          ///< The most that a face has.
  bool enrollment = false;  ///< name, person, id and added.
  bool stored = false;      ///< name, person, id and group.
  bool likeness = false;    ///< With `stored`: similarity.
  bool contacts = false;    ///< Columns for uid and email. JSON has them for anyone who has either.
  bool left_clear = false;  ///< In JSON: the photo's faces that were not covered, with their names.
  std::vector<std::string> attributes;  ///< Their names. The report fills them in.
};

inline const char* name_of(Direction direction) {
  constexpr const char* kNames[] = {"straight", "left", "right", "up"};
  return kNames[static_cast<int>(direction)];
}

/// The keys uid and email, with the comma before them; nothing for a person who has neither.
std::string json_contact(const Match& match);
/// A face's last key, with the comma before it; nothing if it has no attributes.
std::string json_attributes(std::span<const Attribute> attributes);
/// The titles of one attribute's columns, with the comma before each.
std::string csv_attribute_titles(const std::string& name);

/// What became of one picture.
struct Result {
  Photo photo;
  std::int64_t id = 0;  ///< With Keys::enrollment, that of the photo's one face.
  bool added = false;   ///< With Keys::enrollment.
};

/// Prints results as they come, in one format.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual void write(std::string_view file, const Result& result) = 0;
  /// Standard error has the message already; a format may record it too.
  virtual void write_error(std::string_view /*file*/, std::string_view /*cause*/) {}
  virtual void finish() {}
};

std::unique_ptr<Writer> make_json_writer(const OutputFields& keys, Console& console);
std::unique_ptr<Writer> make_csv_writer(const OutputFields& keys, Console& console);
/// The names of `pictures` set the first column's width.
std::unique_ptr<Writer> make_table_writer(const OutputFields& keys, std::span<const Picture> pictures,
                                          Console& console);
/// One of those three, as the options ask.
std::unique_ptr<Writer> make_writer(const Options& options, OutputFields keys,
                                    std::span<const Picture> pictures, Console& console);

}  // namespace mien::cli
