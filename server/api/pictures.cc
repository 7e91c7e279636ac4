// The routes that work on an uploaded picture.

#include "api/api.h"
#include "base/error.h"
#include "flag_values.h"
#include "mien/blur.h"
#include "output/writer.h"

namespace mien::server {
namespace {

std::optional<Box> box_of(const Call& call) {
  if (!call.arguments.contains("box")) return std::nullopt;
  return with_context("box", [&] { return cli::to_box(call.text("box")); });
}

Response detect_faces(const Call& call) {
  const Picture picture = call.picture();
  Photo photo = photo_of(
      picture, [&](auto pictures, const PhotoSink& sink) { call.handles.engine.detect(pictures, sink); });
  return json_response(cli::photo_members(picture.name(), {std::move(photo)}, {}));
}

Response embed_faces(const Call& call) {
  const Picture picture = call.picture();
  Photo photo = photo_of(
      picture, [&](auto pictures, const PhotoSink& sink) { call.handles.engine.embed(pictures, sink); });
  return json_response(cli::photo_members(picture.name(), {std::move(photo)}, {.embedding = true}));
}

Response identify_faces(const Call& call) {
  const IdentifyOptions options = {call.get_if_given<float>("threshold"), call.get<int>("top"),
                                   call.get_if_given<double>("false_accept"), box_of(call)};
  const Picture picture = call.picture();
  Photo photo = photo_of(picture, [&](auto pictures, const PhotoSink& sink) {
    call.handles.gallery.identify(pictures, sink, options);
  });
  return json_response(
      cli::photo_members(picture.name(), {std::move(photo)}, {.identity = true, .matches = options.top}));
}

Response compare_faces(const Call& call) {
  const auto picture_in = [&](const char* name) {
    Part* part = call.request.part(name);
    if (part == nullptr) refuse(400, "two pictures are needed, as the parts `a` and `b` of a form");
    return uploaded_picture(*part);
  };
  const Picture a = picture_in("a");
  const Picture b = picture_in("b");
  const Comparison comparison = call.handles.engine.compare(
      Probe(a), Probe(b), {call.get_if_given<float>("threshold"), call.get_if_given<double>("false_accept")});
  return json_response({{"a", Value::text(a.name())},
                        {"b", Value::text(b.name())},
                        {"similarity", Value::rounded(comparison.similarity, cli::kSimilarityDecimals)},
                        {"same", Value::boolean(comparison.same)}});
}

Response enroll_face(const Call& call) {
  const Portrait portrait = {.name = call.text("name"), .picture = call.picture(), .box = box_of(call)};
  return json_response(cli::photo_members(
      portrait.picture.name(), cli::result_of(call.service.enroll(portrait)), {.enrollment = true}));
}

Response blur_faces(const Call& call) {
  const BlurOptions options = {cli::to_style(call.text("style")), call.texts("only"), call.texts("except"),
                               call.service.gallery_path()};
  return picture_response(blur_picture(call.picture(), options, call.service.given_options()));
}

}  // namespace

std::span<const Handler> picture_handlers() {
  static constexpr Handler kHandlers[] = {
      {"detect", Lane::kPictures, detect_faces},     {"embed", Lane::kPictures, embed_faces},
      {"identify", Lane::kPictures, identify_faces}, {"compare", Lane::kPictures, compare_faces},
      {"enroll", Lane::kPictures, enroll_face},      {"blur", Lane::kPictures, blur_faces},
  };
  return kHandlers;
}

}  // namespace mien::server
