// Changing bytes blindly breaks a protobuf's nested lengths, so that few inputs would get past the reader.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/varint.hpp>
#include <random>
#include <vector>

#include "fuzz/targets.h"

namespace mien::fuzz {
namespace {

using Wire = protozero::pbf_wire_type;

struct Field {
  std::uint32_t key = 0;  ///< Its number and wire type.
  bool is_block = false;
  std::string content;
};

std::string varint(std::uint64_t value) {
  std::string bytes;
  protozero::write_varint(std::back_inserter(bytes), value);
  return bytes;
}

/// Empty unless `message` is one.
std::vector<Field> fields_of(const std::string& message) {
  std::vector<Field> fields;
  try {
    for (protozero::pbf_reader reader(message); reader.next();) {
      Field& field =
          fields.emplace_back(Field{reader.tag_and_type(), reader.wire_type() == Wire::length_delimited});
      const char* start = reader.data().data();
      if (field.is_block) {
        field.content = reader.get_string();
      } else {
        reader.skip();
        field.content.assign(start, reader.data().data());
      }
    }
  } catch (const protozero::exception&) {
    return {};
  }
  return fields;
}

std::string message_of(const std::vector<Field>& fields) {
  std::string message;
  for (const Field& field : fields)
    message += varint(field.key) + (field.is_block ? varint(field.content.size()) : "") + field.content;
  return message;
}

Field block(std::uint32_t number, std::string content) {
  return {protozero::tag_and_type(number, Wire::length_delimited), true, std::move(content)};
}

std::string content_of(const std::string& message, std::uint32_t number) {
  for (const Field& field : fields_of(message)) {
    if (field.is_block && field.key / 8 == number) return field.content;
  }
  return "";
}

class Mutator {
 public:
  Mutator(const std::string& whole, unsigned seed) : whole_(whole), random_(seed) {}

  std::string mutated(const std::string& message, std::uint32_t path) {
    std::vector<Field> fields = fields_of(message);
    if (fields.empty()) return with_odd_element(message);
    const auto at = fields.begin() + pick(fields);
    path = path * 257 + at->key;
    std::string& earlier = seen_[path % seen_.size()];
    const auto [key, is_block, content] = *at;
    const unsigned action = is_large(*at) ? 15 : below(16);
    if (action == 0) {
      fields.erase(at);
    } else if (action == 1) {
      fields.insert(at + 1, {key, is_block, content});
    } else if (action < 5 && is_block && !earlier.empty()) {
      at->content = earlier;
    } else if (action == 5 && is_block && !earlier.empty()) {
      fields.insert(at + 1, {key, true, earlier});
    } else if (is_block) {
      at->content = mutated(content, path);
    } else {
      at->content = key % 8 == 0 ? varint(odd_integer()) : with_odd_element(content);
    }
    if (is_block && below(2) == 0) earlier = content;
    return message_of(fields);
  }

 private:
  unsigned below(std::size_t end) { return random_() % end; }

  /// Mostly the graph, where that is among the fields.
  std::ptrdiff_t pick(const std::vector<Field>& fields) {
    const auto large = std::ranges::find_if(fields, [&](const Field& field) { return is_large(field); });
    return large != fields.end() && below(4) != 0 ? large - fields.begin() : below(fields.size());
  }

  bool is_large(const Field& field) const { return field.content.size() > whole_.size() * 4 / 5; }

  std::int64_t odd_integer() {
    const std::int64_t size =
        below(3) == 0 ? (std::int64_t{1} << below(below(2) == 0 ? 63 : 32)) - below(2) : below(9);
    return below(5) == 0 ? -size : size;
  }

  /// For raw data: an int64 or a float.
  std::string with_odd_element(std::string bytes) {
    const std::int64_t integer = odd_integer();
    const float real =
        std::array{0.5F, INFINITY, NAN, 1e30F, static_cast<float>(integer)}[std::min(below(8), 4U)];
    if (bytes.size() >= 8 && bytes.size() % 8 == 0 && below(3) != 0) {
      std::memcpy(&bytes[std::size_t{8} * below(bytes.size() / 8)], &integer, 8);
    } else if (bytes.size() >= 4 && bytes.size() % 4 == 0) {
      std::memcpy(&bytes[std::size_t{4} * below(bytes.size() / 4)], &real, 4);
    } else if (!bytes.empty()) {
      bytes[below(bytes.size())] ^= static_cast<char>(1 << below(3));
    }
    return bytes;
  }

  /// What earlier inputs held at each path, such as operators' names, whole nodes and weights.
  static inline std::array<std::string, 1021> seen_;
  const std::string& whole_;
  std::mt19937 random_;
};

}  // namespace

std::string mutate_message(const std::string& message, unsigned seed) {
  return Mutator(message, seed).mutated(message, 0);
}

std::string chain_networks(const std::string& first, const std::string& second, unsigned seed) {
  enum : std::uint32_t { kNode = 1, kWeight = 5, kGraph = 7, kOpset = 8, kInput = 11, kOutput = 12 };
  const std::string joint = content_of(content_of(content_of(first, kGraph), kOutput), 1);
  const std::string input = content_of(content_of(content_of(second, kGraph), kInput), 1);
  std::vector<Field> graph = fields_of(content_of(first, kGraph));
  if (seed % 4 != 0) std::erase_if(graph, [](const Field& field) { return field.key / 8 == kOutput; });

  for (const Field& field : fields_of(content_of(second, kGraph))) {
    const std::uint32_t kind = field.key / 8;
    if (kind != kNode && kind != kWeight && kind != kOutput) continue;
    std::vector<Field> parts = fields_of(field.content);
    for (auto& [key, is_block, name] : parts) {
      if (!is_block || name.empty() || (kind == kWeight ? key / 8 != 8 : key / 8 > (kind == kNode ? 2 : 1)))
        continue;
      name = name == input ? joint : name + static_cast<char>('a' + seed / 4 % 26);
    }
    graph.push_back(block(kind, message_of(parts)));
  }
  return message_of({block(kGraph, message_of(graph)), block(kOpset, content_of(second, kOpset))});
}

}  // namespace mien::fuzz
