#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/model.h"
#include "graph/program.h"

namespace mien::graph {

/// value * scale[channel] + bias[channel]
struct Affine {
  std::vector<float> scale;
  std::vector<float> bias;
};

/// What an ONNX name stands for while a program is built: a view of a constant, or of a tensor.
struct Value {
  View view;
  std::shared_ptr<const Array> constant;
  /// Arithmetic on the network's input that is put off, in the hope that the first convolution absorbs it.
  std::optional<Affine> pending;
  /// The step whose whole result this is, as long as nothing else reads that: a following layer may fuse into
  /// it.
  int open_step = -1;

  static Value of(std::shared_ptr<const Array> array);
  static Value of(const std::vector<float>& values, const Shape& shape);
  static Value of(float scalar) { return of({scalar}, {}); }
  static Value list_of(const Shape& integers);

  const Shape& shape() const { return view.shape; }
  int rank() const { return view.rank(); }
  /// The same data through another view.
  Value with(View other) const { return {std::move(other), constant}; }

  /// Repeated to fill `shape`, by NumPy's rules.
  Value expanded(const Shape& shape) const;

  /// A constant's numbers in row-major order. These throw for anything else.
  std::vector<float> reals() const;
  Shape integers() const;
};

/// Throws if a constant that grows out of smaller ones would be unreasonably large.
void check_folded_size(const Shape& shape);

/// Collects a program's tensors and steps. Operations on constants are done at once, and leave no step.
class Builder {
 public:
  static constexpr std::size_t kMaxSteps = 20'000;

  explicit Builder(const Model& model);

  Program program;
  /// Whether some operator treats the first axis as more than a list of independent samples.
  bool mixes_samples = false;

  /// Notes work on so many elements of constants, before it is done. Throws past the model's allowance.
  void spend(std::int64_t elements);

  int add_tensor(Role role, std::int64_t elements);
  Map add_map(std::int64_t count, std::int64_t height, std::int64_t width, std::int64_t channels);
  /// Adds a step, and returns its result as seen through `result`.
  Value add_step(Step step, const View& result);

  /// `value` with any pending arithmetic done.
  Value settled(const Value& value);
  /// `value` as something that a step can read.
  View readable(const Value& value);
  /// A value of four axes as feature maps, copied only if it lies otherwise in memory.
  Map as_map(const Value& value);
  /// The same, or nothing if that would need a copy.
  std::optional<Map> map_in_place(const Value& value) const;

  Value elementwise(Op op, const Value& a, const Value& b, Bounds bounds = {});
  Value elementwise(Op op, const Value& a) { return elementwise(op, a, a); }
  /// The sum or the maximum along `axes`, which stay in the result with length 1.
  Value reduce(Op op, const Value& value, const std::vector<int>& axes);
  Value reshape(const Value& value, const Shape& shape);
  Value row_major_copy(const Value& value);

  /// A piece of a larger result, and where it starts on each axis.
  struct Part {
    Value value;
    Shape start;
    Shape steps;  ///< From one of its elements to the next; empty for 1.
  };
  /// A result put together from parts, which must not overlap; with `gaps`, zero fills the rest.
  Value assemble(const Shape& shape, const std::vector<Part>& parts, bool gaps);

  /// The step that `value` may be fused into, if there is one of this kind.
  template <typename Kind>
  Kind* open_step(const Value& value) {
    return value.open_step < 0 ? nullptr : std::get_if<Kind>(&program.steps[value.open_step]);
  }

 private:
  /// Room for a result: as feature maps if `like` has its channels innermost, or else row-major.
  View add_result(const Shape& shape, const Value& like);
  bool has_spare_elements(const View& view) const;

  std::int64_t allowance_;
  std::int64_t spent_ = 0;
};

}  // namespace mien::graph
