#include "media/xmp/region_list.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace mien::media {
namespace {

constexpr XmpName mwg_rs(std::string_view local) {
  return {"http://www.metadataworkinggroup.com/schemas/regions/", "mwg-rs", local};
}
constexpr XmpName st_area(std::string_view local) {
  return {"http://ns.adobe.com/xmp/sType/Area#", "stArea", local};
}
constexpr XmpName st_dim(std::string_view local) {
  return {"http://ns.adobe.com/xap/1.0/sType/Dimensions#", "stDim", local};
}
constexpr XmpName mp_reg(std::string_view local) {
  return {"http://ns.microsoft.com/photo/1.2/t/Region#", "MPReg", local};
}

struct SchemaNames {
  XmpName structure;
  XmpName array;
  XmpName person;
};

constexpr SchemaNames names_in(RegionSchema schema) {
  if (schema == RegionSchema::kWorkingGroup) return {mwg_rs("Regions"), mwg_rs("RegionList"), mwg_rs("Name")};
  return {{"http://ns.microsoft.com/photo/1.2/", "MP", "RegionInfo"},
          {"http://ns.microsoft.com/photo/1.2/t/RegionInfo#", "MPRI", "Regions"},
          mp_reg("PersonDisplayName")};
}

/// Consumes the first number of a list. Returns NaN if there is none.
float take_decimal(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n,+"), text.size()));
  float value = NAN;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), value).ptr - text.data());
  return value;
}

float decimal_field(const Xmp& xmp, Xmp::Node owner, const XmpName& name) {
  const std::string text = xmp.text(owner, name).value_or("");
  std::string_view rest = text;
  return take_decimal(rest);
}

std::string keyword_field(const Xmp& xmp, Xmp::Node owner, const XmpName& name) {
  return lower_case(region_name(xmp.text(owner, name).value_or("")));
}

/// A face at the picture's edge may extend past it. The comparisons also reject NaN.
std::optional<Box> if_valid(const Box& box) {
  const auto fits = [](float start, float length) {
    return length > 0 && length <= 2 && start < 1 && start + length > 0;
  };
  return fits(box.x, box.width) && fits(box.y, box.height) ? std::optional(box) : std::nullopt;
}

}  // namespace

bool mentions_regions(std::string_view packet) {
  return std::ranges::any_of(std::array{RegionSchema::kWorkingGroup, RegionSchema::kMicrosoft},
                             [&](RegionSchema schema) {
                               const char* space = names_in(schema).array.space;
                               return memmem(packet.data(), packet.size(), space, std::strlen(space));
                             });
}

std::string region_name(std::string_view name) {
  std::string text = printable(name);
  std::ranges::replace_if(
      text, [](char c) { return c == '\t' || c == '\n' || c == '\r'; }, ' ');
  return std::string(trimmed(text, " "));
}

Xmp::Node RegionList::array() const {
  return xmp_.array(xmp_.structure(names_in(schema_).structure), names_in(schema_).array);
}

Xmp::Node RegionList::need_array() {
  return xmp_.need_array(xmp_.need_structure(names_in(schema_).structure), names_in(schema_).array);
}

bool RegionList::is_in_pixels(Xmp::Node region) const {
  return keyword_field(xmp_, xmp_.structure(region, mwg_rs("Area")), st_area("unit")) == "pixel";
}

std::vector<RegionList::Entry> RegionList::entries() const {
  const std::vector<Xmp::Node> nodes = xmp_.items(array());
  if (nodes.size() > kMaxRegions) fail("the XMP has more than the limit of {} regions", kMaxRegions);
  const Xmp::Node size = xmp_.structure(xmp_.structure(mwg_rs("Regions")), mwg_rs("AppliedToDimensions"));
  const float width = decimal_field(xmp_, size, st_dim("w"));
  const float height = decimal_field(xmp_, size, st_dim("h"));

  std::vector<Entry> found;
  for (const Xmp::Node node : nodes) {
    std::optional<Box> box = face_area(node);
    if (box && is_in_pixels(node))
      box = {box->x / width, box->y / height, box->width / width, box->height / height};
    found.push_back({node, region_name(xmp_.text(node, names_in(schema_).person).value_or("")),
                     box ? if_valid(*box) : std::nullopt});
  }
  return found;
}

std::optional<Box> RegionList::face_area(Xmp::Node region) const {
  if (schema_ == RegionSchema::kMicrosoft) {
    const std::string text = xmp_.text(region, mp_reg("Rectangle")).value_or("");
    std::string_view rest = text;
    return Box{take_decimal(rest), take_decimal(rest), take_decimal(rest), take_decimal(rest)};
  }
  const std::string type = keyword_field(xmp_, region, mwg_rs("Type"));
  if (!type.empty() && type != "face") return std::nullopt;
  const Xmp::Node fields = xmp_.structure(region, mwg_rs("Area"));
  const auto field = [&](std::string_view local) { return decimal_field(xmp_, fields, st_area(local)); };
  return Box{field("x") - field("w") / 2, field("y") - field("h") / 2, field("w"), field("h")};
}

void RegionList::copy_from(const Xmp& other) { xmp_.copy_structure(other, names_in(schema_).structure); }

void RegionList::erase() { xmp_.remove(names_in(schema_).structure); }

void RegionList::add(const std::string& name, const Box& box) {
  const Xmp::Node region = xmp_.add_item(need_array());
  rename({region}, name);
  if (schema_ == RegionSchema::kMicrosoft) {
    return xmp_.set(region, mp_reg("Rectangle"),
                    fmt::format("{:.6f}, {:.6f}, {:.6f}, {:.6f}", box.x, box.y, box.width, box.height));
  }
  const Xmp::Node fields = xmp_.need_structure(region, mwg_rs("Area"));
  for (const auto& [local, value] :
       {std::pair{"x", centre(box).x}, {"y", centre(box).y}, {"w", box.width}, {"h", box.height}}) {
    xmp_.set(fields, st_area(local), fmt::format("{:.6f}", value));
  }
  xmp_.set(fields, st_area("unit"), "normalized");
}

void RegionList::rename(const Entry& entry, const std::string& name) {
  xmp_.set(entry.node, names_in(schema_).person, name);
  if (schema_ == RegionSchema::kWorkingGroup) return xmp_.set(entry.node, mwg_rs("Type"), "Face");
  for (const char* of_old_person : {"PersonEmailDigest", "PersonLiveIdCID", "PersonSourceID"})
    xmp_.remove(entry.node, mp_reg(of_old_person));
}

void RegionList::tidy(Size stored) {
  need_array();
  const std::vector<Entry> all = entries();
  for (const Entry& entry : all) {
    if (entry.name.empty()) xmp_.move_item_to_end(entry.node);
  }
  if (schema_ != RegionSchema::kWorkingGroup) return;
  const Xmp::Node size =
      xmp_.need_structure(xmp_.structure(mwg_rs("Regions")), mwg_rs("AppliedToDimensions"));
  // Areas in pixels would move if the size that they refer to changed.
  if (xmp_.text(size, st_dim("w")) &&
      std::ranges::any_of(all, [&](const Entry& entry) { return is_in_pixels(entry.node); })) {
    return;
  }
  xmp_.set(size, st_dim("w"), std::to_string(stored.width));
  xmp_.set(size, st_dim("h"), std::to_string(stored.height));
  xmp_.set(size, st_dim("unit"), "pixel");
}

}  // namespace mien::media
