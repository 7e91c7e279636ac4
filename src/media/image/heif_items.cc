#include "media/image/heif_items.h"

#include <algorithm>
#include <array>

namespace mien::media {
namespace {

/// Phones write about 50 items, and a picture of the largest size has 1,024 tiles of 512 pixels.
constexpr std::size_t kMaxHeifItems = 20'000;

struct IsoBox {
  std::string_view type;
  ByteReader body;
};

IsoBox take_box(ByteReader& boxes) {
  const std::uint64_t size = boxes.number(4);
  const std::string_view type = boxes.text(4);
  if (size == 0) return {type, boxes.part(boxes.rest().size())};
  return {type, boxes.part(size == 1 ? boxes.number(8) - 16 : size - 8)};
}

std::optional<ByteReader> find_box(ByteReader boxes, std::string_view type) {
  while (!boxes.at_end()) {
    const IsoBox box = take_box(boxes);
    if (box.type == type) return box.body;
  }
  return std::nullopt;
}

/// Consumes the version and flags with which most boxes begin.
std::uint64_t take_version(ByteReader& box) { return box.number(4) >> 24; }

Orientation after_property(Orientation before, IsoBox property) {
  // Indexed by the EXIF value.
  constexpr std::array kThenAnticlockwise = {0, 8, 5, 6, 7, 4, 1, 2, 3};
  constexpr std::array kThenMirror = {0, 2, 1, 4, 3, 6, 5, 8, 7};
  const std::uint64_t argument = property.body.number(1);
  const bool mirrors = property.type == "imir";
  int value = static_cast<int>(before);
  if (mirrors) value = kThenMirror[value];
  // Mirroring in mode 0 exchanges top and bottom, which takes a half turn more.
  for (auto turns = mirrors ? 2 - 2 * (argument & 1) : argument & 3; turns > 0; --turns)
    value = kThenAnticlockwise[value];
  return static_cast<Orientation>(value);
}

/// The box refers to the picture after the properties before it have `turned` it.
HeifItems::Crop read_crop(ByteReader box, Orientation turned) {
  std::array<double, 4> values{};
  for (double& value : values) {
    value = static_cast<std::int32_t>(box.number(4));
    value /= static_cast<double>(std::max<std::uint64_t>(box.number(4), 1));
  }
  auto [width, height, right, down] = values;
  if (turned >= Orientation::kTranspose) std::swap(width, height);
  const Transform back = stored_from_shown({1, 1}, turned);
  return {width, height, back.xx * right + back.xy * down, back.yx * right + back.yy * down};
}

class HeifReader {
 public:
  HeifReader(std::span<const std::uint8_t> bytes, const char* format) : file_(bytes, format) {}

  HeifItems read() {
    std::optional<ByteReader> meta = find_box(file_, "meta");
    if (!meta) return {};
    take_version(*meta);
    if (auto box = find_box(*meta, "pitm")) found_.primary = box->number(take_version(*box) == 0 ? 2 : 4);
    if (const auto box = find_box(*meta, "iinf")) read_types(*box);
    if (const auto box = find_box(*meta, "iref")) read_references(*box);
    if (const auto box = find_box(*meta, "iprp")) read_properties(*box);
    if (const auto box = find_box(*meta, "iloc")) read_locations(*box, find_box(*meta, "idat"));
    return std::move(found_);
  }

 private:
  static void check_count(std::size_t count) {
    if (count > kMaxHeifItems) fail("the picture has more than the limit of {} parts", kMaxHeifItems);
  }

  HeifItems::Item& item(std::uint64_t id) {
    check_count(found_.items.size());
    return found_.items[id];
  }

  void read_types(ByteReader list) {
    list.take(take_version(list) == 0 ? 2 : 4);
    while (!list.at_end()) {
      ByteReader entry = take_box(list).body;
      const std::uint8_t* flags = entry.at(3).take(1).data();
      const std::uint64_t version = take_version(entry);
      if (version < 2) continue;
      HeifItems::Item& described = item(entry.number(version == 2 ? 2 : 4));
      described.flags = flags;
      entry.take(2);  // Its protection.
      described.type = entry.text(4);
      entry.terminated_text();  // Its name.
      described.is_xmp = described.type == "mime" && entry.terminated_text() == "application/rdf+xml";
      described.is_deflated = described.is_xmp && !entry.terminated_text().empty();
    }
  }

  void read_references(ByteReader list) {
    const std::size_t id_bytes = take_version(list) == 0 ? 2 : 4;
    while (!list.at_end()) {
      auto [type, entry] = take_box(list);
      if (type != "dimg") found_.side_references.push_back(type);
      check_count(found_.side_references.size());
      if (type != "cdsc" && type != "auxl") continue;
      std::vector<std::uint64_t>& subjects = item(entry.number(id_bytes)).subjects;
      for (auto left = entry.number(2); left > 0; --left) subjects.push_back(entry.number(id_bytes));
      check_count(subjects.size());
    }
  }

  void read_properties(ByteReader boxes) {
    std::vector<IsoBox> properties;
    for (auto list = find_box(boxes, "ipco"); list && !list->at_end(); check_count(properties.size()))
      properties.push_back(take_box(*list));
    while (!boxes.at_end()) {
      const IsoBox box = take_box(boxes);
      if (box.type == "ipma") assign_properties(box.body, properties);
    }
  }

  void assign_properties(ByteReader list, std::span<const IsoBox> properties) {
    const bool wide = (list.at(3).number(1) & 1) != 0;
    const std::size_t id_bytes = take_version(list) == 0 ? 2 : 4;
    for (auto items = list.number(4); items > 0; --items) {
      HeifItems::Item& owner = item(list.number(id_bytes));
      for (auto left = list.number(1); left > 0; --left) {
        const std::uint64_t index = wide ? list.number(2) & 0x7FFF : list.number(1) & 0x7F;
        if (index == 0 || index > properties.size()) continue;
        const IsoBox& property = properties[index - 1];
        if (property.type == "ispe") {
          owner.width = property.body.at(4).number(4);
          owner.height = property.body.at(8).number(4);
        } else if (property.type == "colr" && owner.colour_boxes.size() < 2) {
          owner.colour_boxes.push_back(property.body);
        } else if (property.type == "auxC") {
          const std::string_view kind = as_text(property.body.rest()).substr(0, 100);
          owner.is_alpha = kind.find("auxiliary:alpha") != std::string_view::npos ||
                           kind.find("hevc:2015:auxid:1") != std::string_view::npos;
        } else if (property.type == "clap") {
          owner.crop = read_crop(property.body, owner.orientation);
        } else if (property.type == "irot" || property.type == "imir") {
          owner.orientation = after_property(owner.orientation, property);
        }
      }
    }
  }

  void read_locations(ByteReader list, const std::optional<ByteReader>& inline_data) {
    const std::uint64_t version = take_version(list);
    const std::uint64_t sizes = list.number(2);
    const std::size_t id_bytes = version < 2 ? 2 : 4;
    std::size_t extents = 0;
    for (auto items = list.number(id_bytes); items > 0; --items) {
      HeifItems::Item& placed = item(list.number(id_bytes));
      const std::uint64_t method = version > 0 ? list.number(2) & 15 : 0;
      const bool in_this_file = list.number(2) == 0;
      const std::uint64_t base = list.number(sizes >> 4 & 15);
      const std::optional<ByteReader> source = method == 0 ? file_ : method == 1 ? inline_data : std::nullopt;
      for (auto left = list.number(2); left > 0; --left) {
        check_count(++extents);
        list.take(version > 0 ? sizes & 15 : 0);
        const std::uint64_t offset = list.number(sizes >> 12);
        const std::uint64_t length = list.number(sizes >> 8 & 15);
        if (source && in_this_file) placed.extents.push_back(source->at(base).at(offset).take(length));
      }
    }
  }

  ByteReader file_;
  HeifItems found_;
};

}  // namespace

HeifItems read_heif_items(std::span<const std::uint8_t> bytes, const char* format) {
  return HeifReader(bytes, format).read();
}

}  // namespace mien::media
