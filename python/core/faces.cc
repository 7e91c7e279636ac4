// Engine and Gallery.

#include "bindings.h"
#include "pictures.h"

namespace mien::python {
namespace {

template <void (Engine::*kCall)(std::span<const Picture>, const PhotoSink&) const>
nb::list find_faces(const Engine& engine, const nb::list& held) {
  const std::vector<Picture> pictures = pictures_of(held);
  return photos_of(pictures, [&](const PhotoSink& sink) { (engine.*kCall)(pictures, sink); });
}

nb::object compare(const Engine& engine, const HeldPicture& a, const HeldPicture& b, nb::handle threshold) {
  const auto least = value_of<std::optional<float>>("threshold", threshold);
  const Comparison result = interruptibly([&] { return engine.compare(a.picture, b.picture, least); });
  return make("Comparison", result.similarity, result.same);
}

nb::list enroll(Gallery& gallery, const nb::list& held) {
  const std::vector<Portrait> portraits = portraits_of(held);
  nb::list results;
  const auto keep = [&](const Enrollment& one) {
    results.append(make("Enrollment", portraits[one.index].picture.name(),
                        one.error.empty() ? to_python(one.face) : nb::none(), or_none(one.id),
                        or_none(one.person), one.added, or_none(one.error),
                        one.error.empty() ? nb::none() : name_of(one.error_kind)));
  };
  Relay relay;
  relay.run([&] {
    gallery.enroll(portraits, [&](Enrollment one) { relay.post([&, one = std::move(one)] { keep(one); }); });
  });
  return results;
}

nb::list identify(const Gallery& gallery, const nb::list& held, nb::handle threshold, nb::handle top) {
  const std::vector<Picture> pictures = pictures_of(held);
  const IdentifyOptions options{value_of<std::optional<float>>("threshold", threshold),
                                value_of<int>("top", top)};
  return photos_of(pictures, [&](const PhotoSink& sink) { gallery.identify(pictures, sink, options); });
}

}  // namespace

nb::list photos_of(std::span<const Picture> pictures, const BatchCall& call) {
  nb::list photos;
  const auto keep = [&](const Photo& photo) { photos.append(photo_of(pictures[photo.index].name(), photo)); };
  Relay relay;
  relay.run([&] { call([&](Photo photo) { relay.post([&, photo = std::move(photo)] { keep(photo); }); }); });
  return photos;
}

void bind_faces(nb::module_& module) {
  nb::class_<Engine>(module, "Engine")
      .def_static("make", make_with_options<Engine>)
      .def("detect", find_faces<&Engine::detect>)
      .def("embed", find_faces<&Engine::embed>)
      .def("compare", compare, nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Gallery>(module, "Gallery")
      .def_static("open", open_file<Gallery>, nb::arg().none(), nb::arg(), nb::arg())
      .def("enroll", enroll)
      .def("identify", identify, nb::arg(), nb::arg().none(), nb::arg().none());
  module.attr("NO_THRESHOLD") = IdentifyOptions::kNoThreshold;
}

}  // namespace mien::python
