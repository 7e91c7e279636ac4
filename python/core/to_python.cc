#include "to_python.h"

#include <algorithm>

namespace mien::python {
namespace {

nb::object word(auto choice, std::initializer_list<const char*> words) {
  return nb::str(words.begin()[static_cast<int>(choice)]);
}

/// A GPU finds faces faster than Python's collector can look through their parts, over and over. So it is not
/// told of them, at the price that a cycle which a caller makes through a face is never freed.
nb::object untracked(nb::object object) {
  if (PyObject_GC_IsTracked(object.ptr()) != 0) PyObject_GC_UnTrack(object.ptr());
  return object;
}

/// A named tuple, without its constructor, which is written in Python.
nb::object tuple_of(const char* name, auto... numbers) {
  const auto new_tuple = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));
  PyObject* tuple = new_tuple(reinterpret_cast<PyTypeObject*>(result_type(name).ptr()),
                              nb::make_tuple(nb::make_tuple(numbers...)).ptr(), nullptr);
  if (tuple == nullptr) throw nb::python_error();
  return untracked(nb::steal(tuple));
}

/// `type` is NumPy's name for Number.
template <typename Number>
nb::object numpy_copy(std::span<const Number> values, nb::handle shape, const char* type) {
  const SleepAtExit guard;
  static nb::handle empty;
  static nb::handle dtype;
  if (!empty.is_valid()) {
    const nb::module_ numpy = nb::module_::import_("numpy");
    dtype = numpy.attr("dtype")(type).release();
    empty = nb::object(numpy.attr("empty")).release();
  }
  nb::object array = empty(shape, dtype);
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_WRITABLE) != 0) throw nb::python_error();
  std::ranges::copy(values, static_cast<Number*>(view.buf));
  PyBuffer_Release(&view);
  return array;
}

nb::object mesh_of(const Face& face) {
  if (face.mesh.empty()) return nb::none();
  std::vector<float> values;
  for (const auto& [x, y, z] : face.mesh) values.insert(values.end(), {x, y, z});
  return array_of(values, nb::make_tuple(face.mesh.size(), 3));
}

nb::object crop_of(const Face& face) {
  if (face.crop.empty()) return nb::none();
  return numpy_copy<std::uint8_t>(face.crop, nb::make_tuple(Face::kCropSide, Face::kCropSide, 3), "uint8");
}

nb::object embedding_of(const Face& face) {
  return face.embedding.empty() ? nb::none() : array_of(face.embedding, to_python(face.embedding.size()));
}

nb::object moment_of(const Moment& moment) {
  return make("Moment", moment.first_frame, moment.last_frame, moment.start, moment.end);
}

}  // namespace

nb::object result_type(const char* name) {
  // No guarded static: importing may hand the GIL to a thread that would then wait for the guard.
  static nb::handle results;
  if (!results.is_valid()) results = nb::module_::import_("mien._results").release();
  return results.attr(name);
}

nb::object to_python(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

nb::object array_of(std::span<const float> values, nb::handle shape) {
  return numpy_copy(values, shape, "float32");
}

nb::object to_python(const Point& point) { return tuple_of("Point", point.x, point.y); }

nb::object to_python(const Box& box) { return tuple_of("Box", box.x, box.y, box.width, box.height); }

nb::object to_python(const Match& match) {
  return make("Match", match.name, match.person, match.similarity, or_none(match.uid), or_none(match.email));
}

nb::object to_python(const Pose& pose) {
  return make("Pose", pose.yaw, pose.pitch, pose.roll,
              word(pose.direction, {"straight", "left", "right", "up"}));
}

nb::object to_python(const std::vector<Attribute>& attributes) {
  nb::dict by_name;
  for (const auto& [name, label, score] : attributes)
    by_name[to_python(name)] = make("Attribute", label, score);
  return by_name;
}

nb::object to_python(const Face& face) {
  const auto part = [](const auto& value) { return untracked(to_python(value)); };
  const auto seconds = [&](double Scene::*field) {
    return face.scene ? std::optional(*face.scene.*field) : std::nullopt;
  };
  return untracked(make("Face", face.box, face.score, part(face.landmarks), embedding_of(face), face.quality,
                        part(face.identity), face.similarity, part(face.matches), part(face.pose),
                        part(face.attributes), or_none(face.id), or_none(face.group), mesh_of(face),
                        face.liveness, crop_of(face), seconds(&Scene::start), seconds(&Scene::end),
                        seconds(&Scene::time)));
}

nb::object name_of(Error::Kind kind) {
  return word(kind, {"bad input", "not found", "conflict", "resource", "internal", "bad input"});
}

nb::object photo_of(const std::string& file, const Photo& photo) {
  return make("Photo", photo.faces, file, photo.width, photo.height, or_none(photo.error), photo.left_clear,
              photo.error.empty() ? nb::none() : name_of(photo.error_kind));
}

nb::object to_python(const Someone& someone) {
  return make("Someone", or_none(someone.name), or_none(someone.person), or_none(someone.uid),
              or_none(someone.email), someone.groups, someone.faces, someone.hidden);
}

nb::object to_python(const Suggestion& suggestion) {
  return make("Suggestion", suggestion.from, suggestion.into, suggestion.similarity);
}

nb::object to_python(const FoundFile& failure) { return make("Failure", failure.path, failure.error); }

nb::object to_python(const TrackedFace& face) {
  return make("TrackedFace", face.track, face.box, face.score, face.identity, face.attributes, face.liveness);
}

nb::object to_python(const Appearance& appearance) {
  return make("Appearance", appearance.track, appearance.identity, moment_of(appearance.moment),
              appearance.liveness);
}

nb::object to_python(const Doubt& doubt) {
  return make("Doubt", word(doubt.kind, {"unseen", "faint", "uncertain", "visible"}), doubt.track,
              moment_of(doubt.moment), doubt.risk, doubt.frame, doubt.box);
}

nb::object to_python(const Evaluation& evaluation) {
  return make("Evaluation", evaluation.faces, evaluation.accuracy, evaluation.error, evaluation.confusion);
}

nb::object to_python(const DeviceInfo& device) {
  return make("DeviceInfo", device.name, device.available, device.description);
}

nb::object to_python(const ModelInfo& model) {
  return make("ModelInfo", model.name, model.role, model.licence, model.url, model.sha256,
              model.path.native(), model.status);
}

void log_failure(const FoundFile& failure) {
  result_type("LOG").attr("warning")("%s: %s", to_python(failure.path), to_python(failure.error));
}

void log_notice(const std::string& news) {
  if (!nb::is_alive()) return;
  const nb::gil_scoped_acquire gil;
  try {
    result_type("LOG").attr("warning")("%s", to_python(news));
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("a notice of mien's");
  }
}

}  // namespace mien::python
