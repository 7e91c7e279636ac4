// The routes that list stored faces and photos.

#include <algorithm>

#include "api/api.h"
#include "output/writer.h"

namespace mien::server {
namespace {

Value stored_value(const StoredPhoto& stored, const FaceQuery& query = {}) {
  Members object = cli::photo_members(
      stored.file, {stored.photo},
      {.embedding = query.embeddings, .stored = true, .similarity = query.like.has_value()});
  object.emplace_back("photo", Value::id_or_null(stored.photo.id));
  object.emplace_back("taken", Value::text_or_null(stored.photo.taken));
  object.emplace_back("video", Value::boolean(is_video(stored.file)));
  return Value::object(object);
}

std::vector<StoredPhoto> answer(const Call& call, const FaceQuery& query) {
  std::vector<StoredPhoto> photos;
  call.handles.collection.faces(query, [&](const std::string& file, Photo photo) {
    photos.push_back({file, std::move(photo)});
  });
  return photos;
}

Response page_response(std::span<const StoredPhoto> photos, const FaceQuery& query, std::int64_t next) {
  return json_response(
      {{"photos",
        Value::array(photos, [&](const StoredPhoto& stored) { return stored_value(stored, query); })},
       {"next", Value::id_or_null(next)}});
}

Response list_faces(const Call& call) {
  FaceQuery query = call.question();
  query.who = call.text("who");
  query.after = call.id("after");
  query.limit = call.get<std::size_t>("limit");
  const std::vector<StoredPhoto> photos = answer(call, query);
  std::int64_t last = 0;
  for (const StoredPhoto& stored : photos) {
    for (const Face& face : stored.photo.faces) last = std::max(last, face.id);
  }
  // A picture that is both enrolled and indexed is listed once, so a short page need not be the last.
  const bool has_more =
      last != 0 &&
      !answer(call, {.who = query.who, .after = last, .limit = 1, .hidden = query.hidden}).empty();
  return page_response(photos, query, has_more ? last : 0);
}

Response get_face(const Call& call) {
  const std::int64_t face = call.id("face");
  const std::vector<StoredPhoto> photos = answer(call, {.after = face - 1, .limit = 1, .hidden = true});
  if (photos.empty() || photos[0].photo.faces.at(0).id != face) refuse(404, "there is no face {}", face);
  return json_response(stored_value(photos[0]));
}

Response list_photos(const Call& call) {
  const auto limit = call.get<std::size_t>("limit");
  FaceQuery query = call.question();
  query.max_files = limit + 1;
  query.newest_first = call.text("order") == "newest";
  if (call.arguments.contains("after"))
    query.after_file = call.handles.collection.photo(call.id("after")).file;
  const std::vector<StoredPhoto> photos = answer(call, query);
  const bool has_more = photos.size() > limit;
  return page_response(std::span(photos).first(has_more ? limit : photos.size()), query,
                       has_more ? photos[limit - 1].photo.id : 0);
}

Response get_photo(const Call& call) {
  return json_response(
      stored_value(call.handles.collection.photo(call.id("photo"), call.get<bool>("with_hidden"))));
}

Response search_by_picture(const Call& call) {
  FaceQuery query = call.question();
  query.like = call.picture();
  query.threshold = call.get_if_given<float>("threshold");
  query.top = call.get<int>("limit");
  return page_response(answer(call, query), query, 0);
}

Response write_sidecars(const Call& call) {
  Failures failures;
  const XmpSummary summary = call.handles.collection.write_xmp(
      call.question(),
      {.failure = [&](const std::string& file, const std::string& cause) { failures.add(file, cause); }});
  Members object = {{"written", count_value(summary.written)}, {"unchanged", count_value(summary.unchanged)}};
  failures.add_to(object);
  return json_response(object);
}

}  // namespace

std::span<const Handler> photo_handlers() {
  static constexpr Handler kHandlers[] = {
      {"list_faces", Lane::kGallery, list_faces},     {"get_face", Lane::kGallery, get_face},
      {"list_photos", Lane::kGallery, list_photos},   {"get_photo", Lane::kGallery, get_photo},
      {"search", Lane::kPictures, search_by_picture}, {"write_sidecars", Lane::kFiles, write_sidecars},
  };
  return kHandlers;
}

}  // namespace mien::server
