#pragma once

// Python's values as the library's. A value of the wrong type raises TypeError, and an unknown word
// ValueError.

#include <nanobind/nanobind.h>

#include <type_traits>

#include "mien/mien.h"

namespace mien::python {

namespace nb = nanobind;

/// A value, and what messages call it.
struct Argument {
  std::string name;
  nb::handle value;

  [[noreturn]] void refuse(std::string_view wanted) const;
  /// The position of its word among `words`.
  int choose(std::initializer_list<std::string_view> words) const;
};

void read(const Argument& argument, bool& target);
/// Also takes a path, as the names of detectors and videos may be.
void read(const Argument& argument, std::string& target);
void read(const Argument& argument, std::filesystem::path& target);
void read(const Argument& argument, Point& target);
void read(const Argument& argument, Box& target);
void read(const Argument& argument, MeshPoint& target);
/// A Face or a TrackedFace, without its matches, pose, id and group.
void read(const Argument& argument, Face& target);
void read(const Argument& argument, Precision& target);
void read(const Argument& argument, Preset& target);
void read(const Argument& argument, TrainingMethod& target);
void read(const Argument& argument, Distance& target);
void read(const Argument& argument, AttributeInput& target);
void read(const Argument& argument, CoverStyle& target);
void read(const Argument& argument, CoverShape& target);

template <typename Number>
requires std::is_arithmetic_v<Number>
void read(const Argument& argument, Number& target) {
  if (nb::isinstance<nb::str>(argument.value) || !nb::try_cast(argument.value, target))
    argument.refuse(std::is_integral_v<Number> ? "a whole number in range" : "a number");
}

/// Whether it is a list or the like, rather than one value.
bool is_several(nb::handle value);

/// One value stands for a list of one.
template <typename Item>
void read(const Argument& argument, std::vector<Item>& target) {
  target.clear();
  if (!is_several(argument.value)) return read(argument, target.emplace_back());
  for (const nb::handle item : argument.value) read({argument.name, item}, target.emplace_back());
}

template <typename Value>
void read(const Argument& argument, std::optional<Value>& target) {
  if (!argument.value.is_none()) read(argument, target.emplace());
}

template <typename Value>
Value value_of(std::string name, nb::handle value) {
  Value target{};
  read({std::move(name), value}, target);
  return target;
}

/// A call's options by name. The defaults are the library's alone, and None stands for them.
class Keywords {
 public:
  explicit Keywords(const nb::dict& given) : rest_(given.attr("copy")()) {}

  /// The value lives as long as the given dictionary.
  nb::object take(const char* name) { return rest_.attr("pop")(name, nb::none()); }

  template <typename Value>
  void take(const char* name, Value& target) {
    if (const nb::object value = take(name); !value.is_none()) read({name, value}, target);
  }

  void refuse_the_rest() const;
  // Each takes the rest, and refuses any that it does not know.
  DeviceOptions rest_for_device();
  EngineOptions rest_for_engine();

 private:
  nb::object rest_;
};

}  // namespace mien::python
