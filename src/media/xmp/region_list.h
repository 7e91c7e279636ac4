#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/geometry.h"
#include "media/xmp/xmp.h"

namespace mien::media {

/// The two ways in which XMP marks faces.
enum class RegionSchema { kWorkingGroup, kMicrosoft };

/// Whether a packet may have a list of regions. It is much faster than parsing.
bool mentions_regions(std::string_view packet);

/// One packet's regions in one schema. Boxes are fractions of the stored picture's width and height.
class RegionList {
 public:
  static constexpr std::size_t kMaxRegions = 2'000;

  struct Entry {
    Xmp::Node node;
    std::string name;         ///< Printable and trimmed; empty for an unnamed region.
    std::optional<Box> face;  ///< Empty for other kinds of region, and for an invalid area.
  };

  RegionList(Xmp& xmp, RegionSchema schema) : xmp_(xmp), schema_(schema) {}

  bool exists() const { return !array().empty(); }
  /// Throws if there are too many.
  std::vector<Entry> entries() const;

  void copy_from(const Xmp& other);
  /// Removes the whole list.
  void erase();
  void add(const std::string& name, const Box& box);
  void rename(const Entry& entry, const std::string& name);
  void remove(const Entry& entry) { xmp_.remove_item(entry.node); }
  /// Creates the list if needed, and puts it in the form that every program reads: with the picture's size,
  /// and unnamed regions last.
  void tidy(Size stored);

 private:
  Xmp::Node array() const;
  Xmp::Node need_array();
  bool is_in_pixels(Xmp::Node region) const;
  std::optional<Box> face_area(Xmp::Node region) const;

  Xmp& xmp_;
  RegionSchema schema_;
};

/// A name as it is written and read: on one line, trimmed, with U+FFFD for what is not UTF-8.
std::string region_name(std::string_view name);

}  // namespace mien::media
