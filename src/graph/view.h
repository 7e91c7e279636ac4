#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mien::graph {

using Shape = std::vector<std::int64_t>;

inline constexpr int kMaxRank = 8;
/// The limit for one tensor of one sample. It keeps every index within 32 bits.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 30;

/// Throws on a negative length, or past the limits above.
std::int64_t element_count(const Shape& shape);

/// As "1x3x112x112".
std::string to_text(const Shape& shape);

/// The shape of an elementwise result, by NumPy's rules.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// Some elements of a tensor, seen as an array. Transposing, slicing and most reshaping only change the view.
struct View {
  int tensor = -1;
  Shape shape;
  Shape strides;  ///< In elements; zero repeats an element.
  std::int64_t offset = 0;

  static View row_major(int tensor, const Shape& shape);

  int rank() const { return static_cast<int>(shape.size()); }
  /// Whether both visit the same elements in the same order.
  bool same_layout(const View& other) const;

  View permuted(const Shape& axes) const;
  View sliced(int axis, std::int64_t start, std::int64_t length, std::int64_t step = 1) const;
  View broadcast(const Shape& to) const;
  /// Empty when no strides can express the result, so that a copy is needed.
  std::optional<View> reshaped(const Shape& to) const;
};

}  // namespace mien::graph
