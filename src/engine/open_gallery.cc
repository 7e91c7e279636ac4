#include "engine/open_gallery.h"

#include "base/error.h"
#include "engine/recipe.h"
#include "gallery/naming.h"

namespace mien::engine {

void check_options(const IdentifyOptions& options) {
  if (options.top < 0) fail("top is {}; it cannot be negative", options.top);
  if (options.threshold && !(*options.threshold <= 1))
    fail("the threshold is {}; it can be at most 1", *options.threshold);
}

void Namer::name(const Backend& backend, compute::Workspace& workspace,
                 std::span<const std::span<Face>> pictures, const IdentifyOptions& options) {
  std::vector<Face*> faces;
  for (const std::span<Face> picture : pictures) {
    for (Face& face : picture) faces.push_back(&face);
  }
  const std::vector<gallery::Neighbors> neighbors =
      index_on(backend, *workspace.queue).search(workspace, faces, gallery::kVoters, options.top);
  std::span rest(neighbors);
  for (const std::span<Face> picture : pictures) {
    name_faces(picture, rest.first(picture.size()), *contents_, matching_, options);
    rest = rest.subspan(picture.size());
  }
}

const gallery::Index& Namer::index_on(const Backend& backend, compute::Queue& queue) {
  const std::lock_guard lock(mutex_);
  return indexes_.try_emplace(&backend, contents_, matching_.metric, queue).first->second;
}

OpenGallery::OpenGallery(const std::filesystem::path& path, gallery::Store::Mode mode,
                         const EngineOptions& options)
    : path_(path), store_(path, mode), pipeline_(with_remembered_models(options, store_.recipe())) {
  check_embedder(path_, store_.recipe(), pipeline_);
}

std::shared_ptr<Namer> OpenGallery::namer() {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<const gallery::Contents> contents = store_.contents();
  // Another process may have enrolled the first face since this one opened the file.
  check_embedder(path_, store_.recipe(), pipeline_);
  if (!namer_ || &namer_->contents() != contents.get())
    namer_ = std::make_shared<Namer>(contents, pipeline_.embedder().matching());
  return namer_;
}

std::vector<gallery::StoredFace> OpenGallery::add(std::span<const gallery::NewFace> faces) {
  if (faces.empty()) return {};
  const std::lock_guard lock(mutex_);
  return store_.add(recipe_of(pipeline_), faces);
}

bool OpenGallery::has_contacts() {
  const std::lock_guard lock(mutex_);
  return !store_.contents()->contacts.empty();
}

}  // namespace mien::engine
