#include "api/collection/query.h"

#include <algorithm>

#include "api/collection/dates.h"
#include "api/collection/file_scan.h"
#include "api/collection/scenes.h"
#include "base/error.h"
#include "store/faces.h"
#include "store/groups.h"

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

Query::Query(engine::Recognizer& recognizer, const FaceQuery& query)
    : recognizer_(recognizer),
      query_(query),
      with_hidden_(query.hidden || !query.who.empty()),
      max_files_(query.max_files == 0 ? SIZE_MAX : query.max_files),
      since_(checked_date(query.since)),
      until_(checked_date(query.until)) {
  analysis::check_options({query.threshold, query.top});
  if (selects_photos() && (query.after != 0 || query.limit != 0))
    fail("a question about photos comes in pages of files; give after_file and max_files");
  if (!until_.empty() && since_.substr(0, until_.size()) > until_)
    fail("the first date, {}, is after the last, {}", since_, until_);
  if (!since_.empty() || !until_.empty()) {
    for (const store::PhotoRecord& photo : recognizer.file().fetch(store::read_undated_photos))
      unstored_dates_[photo.path] = read_date(photo.path, photo.stamp);
  }
  if (!query.like) {
    if (query.threshold || query.top > 0) fail("a threshold or a top needs a picture to be like");
    return;
  }
  if (query.after != 0 || query.limit != 0 || !query.after_file.empty() || query.max_files != 0)
    fail("faces that are like a picture come by likeness, not in pages; give a top");
  probe_ = faces_of_one(recognizer.models(),
                        {.embeds = true, .search = detect::Search::kCoarseToFine, .dominant_only = true},
                        *query.like)[0];
}

bool Query::selects_photos() const {
  return !query_.with.empty() || !query_.without.empty() || !since_.empty() || !until_.empty() ||
         !query_.under.empty() || !query_.after_file.empty() || query_.max_files != 0 || query_.newest_first;
}

std::vector<store::Subject> Query::subjects(store::sqlite::Database& database) const {
  return query_.who.empty() ? std::vector<store::Subject>() : store::find_subjects(database, query_.who);
}

store::PhotoSelection Query::select_photos(store::sqlite::Database& database) const {
  store::PhotoSelection selection(database, query_.after_file.empty() || query_.after_file.starts_with('/')
                                                ? query_.after_file
                                                : stored_place(database, query_.after_file));
  for (const std::vector<store::Subject>& someone : wanted_people(database))
    selection.keep_with(database, someone);
  for (const std::string& who : query_.without)
    selection.keep_without(database, store::find_subjects(database, who));
  if (!since_.empty() || !until_.empty()) selection.keep_dated(database, since_, until_, unstored_dates_);
  std::vector<std::string> places;
  for (const std::filesystem::path& place : query_.under) places.push_back(stored_place(database, place));
  if (!places.empty()) selection.keep_under(database, places);
  if (query_.newest_first) selection.order_newest_first(database);
  return selection;
}

std::vector<std::vector<store::Subject>> Query::wanted_people(store::sqlite::Database& database) const {
  std::vector<std::vector<store::Subject>> people;
  if (!query_.who.empty()) people.push_back(subjects(database));
  for (const std::string& who : query_.with) people.push_back(store::find_subjects(database, who));
  return people;
}

/// The next `count` photos, or fewer at the end.
std::vector<ListedPhoto> Query::list_page(store::sqlite::Database& database, store::PhotoSelection& selection,
                                          std::size_t count) const {
  const std::vector<std::vector<store::Subject>> people = wanted_people(database);
  const store::Hidden hidden = with_hidden_ ? store::Hidden() : store::read_hidden(database);
  const auto is_unwanted = [&](const Face& face) {
    if (!query_.who.empty()) return !shows_any(face, people[0]);
    return store::is_hidden(face, hidden) &&
           std::ranges::none_of(people, [&](const auto& someone) { return shows_any(face, someone); });
  };
  std::vector<ListedPhoto> page;
  for (std::vector<store::Id> ids; !(ids = selection.take(database, count - page.size())).empty();) {
    for (ListedPhoto& listed : store::list_photos(database, ids, {.with_hidden = true})) {
      std::vector<Face>& faces = listed.photo.faces;
      if (!faces.empty() && faces[0].scene && shared_scenes(faces, people).empty()) continue;
      std::erase_if(faces, is_unwanted);
      page.push_back(std::move(listed));
    }
  }
  if (query_.newest_first) {
    std::ranges::sort(page, std::greater(), [](const ListedPhoto& listed) {
      return std::tie(listed.photo.taken, listed.photo.id);
    });
  }
  return page;
}

std::vector<ListedPhoto> Query::answer(store::sqlite::Database& database) const {
  std::vector<store::Id> ids;
  if (selects_photos()) {
    store::PhotoSelection selection = select_photos(database);
    std::vector<ListedPhoto> photos = list_page(database, selection, max_files_);
    if (!probe_) return photos;
    for (const auto& [file, photo] : photos)
      std::ranges::transform(photo.faces, std::back_inserter(ids), &Face::id);
    std::ranges::sort(ids);
  } else {
    if (query_.who.empty() && probe_) return find_alike(database, *probe_, store::read_embeddings(database));
    if (query_.who.empty() && query_.after == 0 && query_.limit == 0)
      return store::list_all_photos(database, {with_hidden_});
    ids = store::find_faces(database, subjects(database), query_.after, query_.limit, with_hidden_);
    if (!probe_) return store::list_faces(database, ids, {with_hidden_});
  }
  search::VectorIndex faces;
  store::read_embeddings(database, ids, faces);
  return find_alike(database, *probe_, faces);
}

void Query::stream(const StoredPhotoSink& sink) const {
  using store::sqlite::Database;
  constexpr std::size_t kPage = 200;
  store::GalleryFile& file = recognizer_.file();
  std::size_t given = 0;
  const auto give = [&](std::span<ListedPhoto> page) {
    if (query_.embeddings) file.read([&](Database& database) { store::add_embeddings(database, page); });
    for (auto& [path, photo] : page) {
      photo.index = given++;
      sink(path, std::move(photo));
    }
  };
  if (probe_ || !selects_photos()) {
    std::vector<ListedPhoto> all = file.fetch([&](Database& database) { return answer(database); });
    while (given < all.size()) give(std::span(all).subspan(given, std::min(kPage, all.size() - given)));
    return;
  }
  std::optional<store::PhotoSelection> selection;
  for (bool has_more = true; has_more && given < max_files_;) {
    std::vector<ListedPhoto> page = file.fetch([&](Database& database) {
      if (!selection) selection = select_photos(database);
      return list_page(database, *selection, std::min(kPage, max_files_ - given));
    });
    has_more = page.size() == kPage;
    give(page);
  }
}

/// `faces` is in the order of ids.
std::vector<ListedPhoto> Query::find_alike(store::sqlite::Database& database, const Face& probe,
                                           const search::VectorIndex& faces) const {
  constexpr int kFirstNeighbors = 256;
  constexpr float kRoundingError = 1e-4F;  // Between the search's similarity and the one that is reported.
  if (faces.ids().empty()) return {};
  if (faces.dimensions() != std::ssize(probe.embedding))
    fail(kConflict, "the gallery has just been moved to another embedder");
  const embed::Matching matching = recognizer_.matching();
  const std::size_t count = store::count_faces(database);
  const auto is_alike = [&](Face& face) {
    const std::size_t row = std::ranges::lower_bound(faces.ids(), face.id) - faces.ids().begin();
    face.similarity = std::clamp(matching.similarity(probe.embedding, faces.row(row)), -1.F, 1.F);
    return face.similarity >= query_.threshold.value_or(matching.threshold_between(
                                  embed::likeness_of(probe), {faces.row(row), face.quality}, count));
  };
  const auto list = [&](const search::Neighbors& neighbors) {
    std::vector<store::Id> ids;
    for (const compute::Neighbor& neighbor : neighbors) ids.push_back(faces.ids()[neighbor.row]);
    std::ranges::sort(ids);
    return store::list_faces(database, ids, {with_hidden_, is_alike});
  };
  // A poor face needs more than the usual threshold, so only the listing tells how many neighbours count.
  const auto is_enough = [&](const search::Neighbors& neighbors) {
    return neighbors.back().similarity + kRoundingError <
               query_.threshold.value_or(matching.least_threshold(count)) ||
           (query_.top > 0 && std::ssize(list(neighbors)) > 2 * std::int64_t{query_.top});
  };
  const std::shared_ptr<compute::Workspace> workspace = recognizer_.models().runtime().cpu().acquire(1);
  const search::DeviceIndex index(*workspace->queue, faces.values(), faces.dimensions(), matching.metric,
                                  /*quantize=*/false);
  const std::span<const float> embedding = probe.embedding;
  std::vector<ListedPhoto> photos =
      list(index.search_until(*workspace, {&embedding, 1}, kFirstNeighbors, is_enough)[0]);
  rank_by_likeness(photos, query_.top);
  return photos;
}

}  // namespace mien::collection
