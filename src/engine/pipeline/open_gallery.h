#pragma once

#include "engine/pipeline/pipeline.h"
#include "mien/gallery.h"
#include "search/vector_index.h"
#include "store/enrollment.h"

namespace mien::engine {

/// A gallery's people as they were at one time. Threads may share it.
class Identifier {
 public:
  Identifier(std::shared_ptr<const store::EnrolledFaces> contents, const embed::Matching& matching)
      : contents_(std::move(contents)), matching_(matching) {}

  const store::EnrolledFaces& contents() const { return *contents_; }

  /// Names the faces of some pictures, by their embeddings.
  void name(const Backend& backend, compute::Workspace& workspace, std::span<const std::span<Face>> pictures,
            const IdentifyOptions& options);

 private:
  const search::Index& index_on(const Backend& backend, compute::Queue& queue);

  std::shared_ptr<const store::EnrolledFaces> contents_;
  embed::Matching matching_;
  std::mutex mutex_;
  std::map<const Backend*, search::Index> indexes_;
};

/// A gallery's file, and a pipeline with the models that it was built with.
class OpenGallery {
 public:
  OpenGallery(const std::filesystem::path& path, store::EnrollmentStore::Mode mode,
              const EngineOptions& options);

  Pipeline& pipeline() { return pipeline_; }
  /// With the people that the file now holds.
  std::shared_ptr<Identifier> identifier();
  std::vector<store::StoredFace> add(std::span<const store::NewFace> faces);
  bool has_contacts();

 private:
  std::filesystem::path path_;
  std::mutex mutex_;
  store::EnrollmentStore store_;
  Pipeline pipeline_;
  std::shared_ptr<Identifier> identifier_;
};

void check_options(const IdentifyOptions& options);

}  // namespace mien::engine
