#pragma once

#include "engine/pipeline/recognizer.h"
#include "store/listing.h"

namespace mien::collection {

/// Answers a query in two steps, so that no transaction is open while a picture is worked on.
class Query {
 public:
  Query(engine::Recognizer& recognizer, const FaceQuery& query);

  std::vector<store::ListedPhoto> answer(store::sqlite::Database& database) const;

 private:
  std::vector<store::ListedPhoto> find_alike(store::sqlite::Database& database, const Face& probe,
                                             const search::VectorIndex& faces) const;

  engine::Recognizer& recognizer_;
  const FaceQuery& query_;
  std::optional<Face> probe_;  // The face that others are to be like.
};

}  // namespace mien::collection
