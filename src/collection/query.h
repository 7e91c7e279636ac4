#pragma once

#include "collection/workshop.h"
#include "gallery/listing.h"

namespace mien::collection {

/// Answers a query in two steps, so that no transaction is open while a picture is worked on.
class Query {
 public:
  Query(Workshop& workshop, const FaceQuery& query);

  std::vector<gallery::ListedPhoto> answer(gallery::sqlite::Database& database) const;

 private:
  const FaceQuery& query_;
  std::optional<Face> model_;  // The face that others are to be like.
  describe::Matching matching_;
};

}  // namespace mien::collection
