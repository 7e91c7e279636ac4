#include "from_python.h"

#include <nanobind/ndarray.h>

#include <algorithm>

#include "to_python.h"

namespace mien::python {
namespace {

std::string bytes_of(PyObject* encoded) {
  if (encoded == nullptr) throw nb::python_error();
  const auto bytes = nb::steal<nb::bytes>(encoded);
  return {bytes.c_str(), bytes.size()};
}

std::vector<float> numbers_of(const Argument& argument, std::size_t count, std::string_view wanted) {
  auto numbers = value_of<std::vector<float>>(argument.name, argument.value);
  if (numbers.size() != count) argument.refuse(wanted);
  return numbers;
}

/// The values of a face's array, in C order; empty for None.
template <typename Number>
std::vector<Number> array_field(nb::handle face, const char* name, std::size_t axes,
                                std::string_view wanted) {
  const nb::object value = nb::getattr(face, name, nb::none());
  if (value.is_none()) return {};
  nb::ndarray<const Number, nb::c_contig, nb::device::cpu> array;
  if (nb::try_cast(value, array) && array.ndim() == axes) return {array.data(), array.data() + array.size()};
  if (axes > 1 || !(nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)))
    Argument{name, value}.refuse(wanted);
  return value_of<std::vector<Number>>(name, value);
}

}  // namespace

void Argument::refuse(std::string_view wanted) const {
  constexpr std::size_t kLongestQuote = 60;
  std::string given = nb::repr(value).c_str();
  if (given.size() > kLongestQuote) given = nb::inst_name(value).c_str();
  throw nb::type_error((name + " must be " + std::string(wanted) + ", not " + given).c_str());
}

int Argument::choose(std::initializer_list<std::string_view> words) const {
  if (!nb::isinstance<nb::str>(value)) refuse("a string");
  const auto* found = std::ranges::find(words, value_of<std::string>(name, value));
  if (found != words.end()) return static_cast<int>(found - words.begin());
  std::string message = name + " is " + nb::repr(value).c_str() + "; choose from";
  for (const std::string_view word : words) (message += word == *words.begin() ? " " : ", ") += word;
  throw nb::value_error(message.c_str());
}

bool is_several(nb::handle value) {
  return !nb::isinstance<nb::str>(value) && !nb::isinstance<nb::bytes>(value) &&
         nb::hasattr(value, "__iter__");
}

void read(const Argument& argument, bool& target) {
  if (!nb::hasattr(argument.value, "__bool__")) argument.refuse("True or False");
  target = static_cast<bool>(nb::bool_(argument.value));
}

void read(const Argument& argument, std::string& target) {
  if (nb::hasattr(argument.value, "__fspath__")) {
    target = value_of<std::filesystem::path>(argument.name, argument.value);
    return;
  }
  if (!nb::isinstance<nb::str>(argument.value)) argument.refuse("a string");
  target = bytes_of(PyUnicode_AsEncodedString(argument.value.ptr(), "utf-8", "surrogateescape"));
  if (target.find('\0') != std::string::npos)
    throw nb::value_error((argument.name + " holds a null character").c_str());
}

void read(const Argument& argument, std::filesystem::path& target) {
  const nb::handle value = argument.value;
  if (!nb::isinstance<nb::str>(value) && !nb::isinstance<nb::bytes>(value) &&
      !nb::hasattr(value, "__fspath__"))
    argument.refuse("a path");
  PyObject* encoded = nullptr;
  PyUnicode_FSConverter(value.ptr(), static_cast<void*>(&encoded));
  target = bytes_of(encoded);
}

void read(const Argument& argument, Point& target) {
  const std::vector<float> numbers = numbers_of(argument, 2, "(x, y)");
  target = {numbers[0], numbers[1]};
}

void read(const Argument& argument, MeshPoint& target) {
  const std::vector<float> numbers = numbers_of(argument, 3, "(x, y, z)");
  target = {numbers[0], numbers[1], numbers[2]};
}

void read(const Argument& argument, Box& target) {
  const std::vector<float> numbers = numbers_of(argument, 4, "(x, y, width, height)");
  target = {numbers[0], numbers[1], numbers[2], numbers[3]};
}

void read(const Argument& argument, Face& target) {
  const auto field = [&](const char* name, auto& into) {
    const nb::object value = nb::getattr(argument.value, name, nb::none());
    if (!value.is_none()) read({name, value}, into);
  };
  if (!nb::hasattr(argument.value, "box")) argument.refuse("faces");
  field("box", target.box);
  field("score", target.score);
  field("landmarks", target.landmarks);
  field("similarity", target.similarity);
  field("quality", target.quality);
  field("liveness", target.liveness);
  field("mesh", target.mesh);
  target.embedding = array_field<float>(argument.value, "embedding", 1, "a vector of numbers");
  target.crop = array_field<std::uint8_t>(argument.value, "crop", 3, "an RGB array");
  if (const nb::object identity = nb::getattr(argument.value, "identity", nb::none()); !identity.is_none()) {
    target.identity = {.name = value_of<std::string>("name", identity.attr("name")),
                       .similarity = value_of<float>("similarity", identity.attr("similarity"))};
  }
  for (const auto [name, attribute] :
       nb::cast<nb::dict>(nb::getattr(argument.value, "attributes", nb::dict()))) {
    target.attributes.push_back({value_of<std::string>("attributes", name),
                                 value_of<std::string>("label", attribute.attr("label")),
                                 value_of<float>("score", attribute.attr("score"))});
  }
}

void read(const Argument& argument, Precision& target) {
  target = static_cast<Precision>(argument.choose({"auto", "float32"}));
}

void read(const Argument& argument, Preset& target) {
  target = static_cast<Preset>(argument.choose({"fast", "accurate"}));
}

void read(const Argument& argument, TrainingMethod& target) {
  target = static_cast<TrainingMethod>(argument.choose({"eigenfaces", "gabor"}));
}

void read(const Argument& argument, Distance& target) {
  target = static_cast<Distance>(argument.choose({"l1", "l2"}));
}

void read(const Argument& argument, AttributeInput& target) {
  target = static_cast<AttributeInput>(argument.choose({"picture", "face", "embedding"}));
}

void read(const Argument& argument, CoverStyle& target) {
  target = static_cast<CoverStyle>(argument.choose({"blur", "pixelate", "fill"}));
}

void read(const Argument& argument, CoverShape& target) {
  target = static_cast<CoverShape>(argument.choose({"box", "ellipse"}));
}

void Keywords::refuse_the_rest() const {
  if (nb::len(rest_) > 0)
    throw nb::type_error((std::string("there is no option ") + nb::repr(*rest_.begin()).c_str()).c_str());
}

DeviceOptions Keywords::rest_for_device() {
  DeviceOptions options;
  take("device", options.device);
  take("threads", options.threads);
  take("precision", options.precision);
  refuse_the_rest();
  return options;
}

EngineOptions Keywords::rest_for_engine() {
  EngineOptions options{.notice = log_notice};
  take("detector", options.detector);
  take("embedder", options.embedder);
  take("models", options.models);
  std::optional<float> min_score;
  take("min_score", min_score);
  options.min_score = min_score.value_or(options.min_score);
  options.min_score_is_stated = min_score.has_value();
  take("min_face", options.min_face);
  take("any_rotation", options.any_rotation);
  take("scale_step", options.scale_step);
  take("min_neighbors", options.min_neighbors);
  take("attributes", options.attributes);
  take("force", options.force);
  if (const nb::object session = take("session"); !session.is_none()) {
    if (!nb::isinstance(session, nb::module_::import_("mien").attr("Session")))
      Argument{"session", session}.refuse("a mien.Session");
    options.session = nb::cast<Session>(session.attr("_native"));
  }
  take("detector_input", options.detector_input);
  take("embedder_input", options.embedder_input);
  take("preset", options.preset);
  take("thresholds", options.thresholds);
  take("mesh", options.mesh);
  take("liveness", options.liveness);
  take("crops", options.crops);
  options.compute = rest_for_device();
  return options;
}

}  // namespace mien::python
