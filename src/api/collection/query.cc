#include "api/collection/query.h"

#include "base/error.h"
#include "engine/pipeline/open_gallery.h"

namespace mien::collection {
namespace {

using store::ListedPhoto;

/// Keeps the `top` most alike faces, or all if that is 0, and puts the photos in the order of their best.
void rank_by_likeness(std::vector<ListedPhoto>& photos, std::size_t top) {
  const auto rank = [](const Face& face) { return std::pair(-face.similarity.value_or(0), face.id); };
  std::vector<std::pair<float, std::int64_t>> ranks;
  for (auto& [file, photo] : photos) {
    std::ranges::sort(photo.faces, {}, rank);
    std::ranges::transform(photo.faces, std::back_inserter(ranks), rank);
  }
  if (top > 0 && top < ranks.size()) {
    std::ranges::sort(ranks);
    for (auto& [file, photo] : photos)
      std::erase_if(photo.faces, [&](const Face& face) { return rank(face) >= ranks[top]; });
    std::erase_if(photos, [](const ListedPhoto& listed) { return listed.photo.faces.empty(); });
  }
  std::ranges::sort(photos, {}, [&](const ListedPhoto& listed) { return rank(listed.photo.faces[0]); });
}

}  // namespace

Query::Query(Workshop& workshop, const FaceQuery& query) : query_(query) {
  engine::check_options({query.threshold, query.top});
  if (!query.like) {
    if (query.threshold || query.top > 0) fail("a threshold or a top needs a picture to be like");
    return;
  }
  std::vector<Face> faces = engine::faces_of_one(*query.like, [&](auto one, const PhotoSink& sink) {
    workshop.pipeline().run(engine::photo_job(one, engine::Goal::kPortrait, sink));
  });
  if (faces.empty()) fail("{}: no face was found", query.like->name());
  model_ = std::move(faces[0]);
  matching_ = workshop.matching();
}

std::vector<ListedPhoto> Query::answer(store::sqlite::Database& database) const {
  store::Selection selection;
  if (!query_.who.empty()) selection.subjects = store::find_subjects(database, query_.who);
  if (!model_) return store::list_photos(database, selection);

  const std::size_t count = database.integer("SELECT count(*) FROM faces");
  selection.filter = [&, &model = *model_](Face& face) {
    if (face.embedding.size() != model.embedding.size())
      fail("the gallery has just been moved to another embedder");
    const float similarity =
        std::clamp(compute::similarity(matching_.metric, model.embedding.data(), face.embedding.data(),
                                       static_cast<int>(face.embedding.size())),
                   -1.F, 1.F);
    face.similarity = similarity;
    return similarity >= query_.threshold.value_or(
                             matching_.threshold(count, embed::pair_quality(model.quality, face.quality)));
  };
  std::vector<ListedPhoto> photos = store::list_photos(database, selection);
  rank_by_likeness(photos, query_.top);
  return photos;
}

}  // namespace mien::collection
