#include "engine/pipeline/open_gallery.h"

#include "base/error.h"
#include "engine/pipeline/model_signature.h"
#include "search/knn_vote.h"

namespace mien::engine {

void check_options(const IdentifyOptions& options) {
  if (options.top < 0) fail("top is {}; it cannot be negative", options.top);
  if (options.threshold && !(*options.threshold <= 1))
    fail("the threshold is {}; it can be at most 1", *options.threshold);
}

void Identifier::name(const Backend& backend, compute::Workspace& workspace,
                      std::span<const std::span<Face>> pictures, const IdentifyOptions& options) {
  std::vector<Face*> faces;
  for (const std::span<Face> picture : pictures) {
    for (Face& face : picture) faces.push_back(&face);
  }
  const std::vector<search::Neighbors> neighbors =
      index_on(backend, *workspace.queue).search(workspace, faces, search::kVoters, options.top);
  std::span rest(neighbors);
  for (const std::span<Face> picture : pictures) {
    name_faces(picture, rest.first(picture.size()), *contents_, matching_, options);
    rest = rest.subspan(picture.size());
  }
}

const search::Index& Identifier::index_on(const Backend& backend, compute::Queue& queue) {
  const std::lock_guard lock(mutex_);
  return indexes_.try_emplace(&backend, contents_, matching_.metric, queue).first->second;
}

OpenGallery::OpenGallery(const std::filesystem::path& path, store::EnrollmentStore::Mode mode,
                         const EngineOptions& options)
    : path_(path), store_(path, mode), pipeline_(with_remembered_models(options, store_.signature())) {
  check_embedder(path_, store_.signature(), pipeline_);
}

std::shared_ptr<Identifier> OpenGallery::identifier() {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<const store::EnrolledFaces> contents = store_.contents();
  // Another process may have enrolled the first face since this one opened the file.
  check_embedder(path_, store_.signature(), pipeline_);
  if (!identifier_ || &identifier_->contents() != contents.get())
    identifier_ = std::make_shared<Identifier>(contents, pipeline_.embedder().matching());
  return identifier_;
}

std::vector<store::StoredFace> OpenGallery::add(std::span<const store::NewFace> faces) {
  if (faces.empty()) return {};
  const std::lock_guard lock(mutex_);
  return store_.add(signature_of(pipeline_), faces);
}

bool OpenGallery::has_contacts() {
  const std::lock_guard lock(mutex_);
  return !store_.contents()->contacts.empty();
}

}  // namespace mien::engine
