#pragma once

#include "api/collection/workshop.h"
#include "store/listing.h"

namespace mien::collection {

/// Answers a query in two steps, so that no transaction is open while a picture is worked on.
class Query {
 public:
  Query(Workshop& workshop, const FaceQuery& query);

  std::vector<store::ListedPhoto> answer(store::sqlite::Database& database) const;

 private:
  const FaceQuery& query_;
  std::optional<Face> model_;  // The face that others are to be like.
  embed::Matching matching_;
};

}  // namespace mien::collection
