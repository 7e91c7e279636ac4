#include "protocols/found_faces.h"

#include <algorithm>
#include <cmath>

#include "service/service.h"

namespace mien::server {
namespace {

Photo sure_faces_by_size(Photo photo, float min_score) {
  std::erase_if(photo.faces, [&](const Face& face) { return face.score < min_score; });
  std::ranges::stable_sort(photo.faces, std::greater(),
                           [](const Face& face) { return face.box.width * face.box.height; });
  return photo;
}

}  // namespace

Photo detected_in(const Picture& picture, const Engine& engine, float min_score) {
  const auto detect = [&](auto pictures, const PhotoSink& sink) { engine.detect(pictures, sink); };
  return sure_faces_by_size(photo_of(picture, detect), min_score);
}

Photo embedded_in(const Picture& picture, const Engine& engine, float min_score) {
  const auto embed = [&](auto pictures, const PhotoSink& sink) { engine.embed(pictures, sink); };
  return sure_faces_by_size(photo_of(picture, embed), min_score);
}

Photo identified_in(const Picture& picture, const Gallery& gallery, float min_score, int top) {
  const auto identify = [&](auto pictures, const PhotoSink& sink) {
    gallery.identify(pictures, sink, {.top = top});
  };
  return sure_faces_by_size(photo_of(picture, identify), min_score);
}

void add_edges(Members& object, const std::array<std::string_view, 4>& names, const Box& box,
               const Photo& photo) {
  const std::array edges = {box.x, box.y, box.x + box.width, box.y + box.height};
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const std::int64_t side = i % 2 == 0 ? photo.width : photo.height;
    object.emplace_back(names[i], Value::integer(std::clamp<std::int64_t>(std::lround(edges[i]), 0, side)));
  }
}

Value names_value(const std::vector<Match>& people) {
  std::vector<std::string_view> names;
  for (const Match& person : people) {
    if (names.empty() || names.back() != person.name) names.emplace_back(person.name);
  }
  return Value::array(names, Value::text);
}

}  // namespace mien::server
