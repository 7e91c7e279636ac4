#include "store/browsing.h"

#include <algorithm>
#include <cmath>

#include "store/faces.h"
#include "store/listing.h"
#include "store/sqlite.h"

namespace mien::store {

Id choose_portrait(Database& database, const Someone& someone) {
  if (someone.groups.empty())
    return database.integer("SELECT id FROM faces WHERE person = ?", someone.person);
  // Size counts only up to what a portrait shows. A photo is quicker to show than a frame of a video.
  return database.integer(
      "SELECT face FROM (SELECT face, quality FROM sightings WHERE face_group = ? ORDER BY quality DESC, "
      "face "
      "LIMIT 8) JOIN faces ON id = face ORDER BY face IN (SELECT face FROM scenes), "
      "quality * score * min(width, 160) DESC, face",
      someone.groups[0]);
}

std::vector<Face> rank_faces(Database& database, Subject subject) {
  const std::vector<Id> ids = find_faces(database, {&subject, 1});
  search::VectorIndex embeddings;
  read_embeddings(database, ids, embeddings);
  std::vector<double> sum(embeddings.dimensions());
  for (std::size_t row = 0; row < ids.size(); ++row)
    std::ranges::transform(sum, embeddings.row(row), sum.begin(), std::plus());

  std::vector<Face> faces;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    double product = 0;
    double own_square = 0;
    double others_square = 0;
    for (std::size_t i = 0; const double own : embeddings.row(row)) {
      const double others = sum[i++] - own;
      product += own * others;
      own_square += own * own;
      others_square += others * others;
    }
    const double lengths = std::sqrt(own_square * others_square);
    faces.push_back({.similarity = static_cast<float>(lengths > 0 ? product / lengths : 1), .id = ids[row]});
  }
  for (Face& face : faces) {
    if (Statement row = database.query("SELECT start, stop, time FROM scenes WHERE face = ?", face.id);
        row.step())
      face.scene = {row.precise(0), row.precise(1), row.precise(2)};
  }
  std::ranges::stable_sort(faces, {}, &Face::similarity);
  return faces;
}

}  // namespace mien::store
