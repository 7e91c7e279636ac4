#include "engine/open_gallery.h"

#include "base/error.h"
#include "engine/model_files.h"
#include "gallery/naming.h"

namespace mien::engine {
namespace {

EngineOptions with_remembered_models(EngineOptions options, const std::optional<gallery::Recipe>& recipe) {
  if (!recipe) return options;
  if (options.detector.empty()) options.detector = recipe->detector;
  if (options.embedder.empty()) options.embedder = recipe->embedder;
  if (options.detector_input.empty() && lasting_choice(options.detector) == recipe->detector)
    options.detector_input = recipe->detector_input;
  // A file that has moved is still the same embedder, if the fingerprint then agrees.
  if (options.embedder_input.empty() && !is_trained_model(options.embedder))
    options.embedder_input = recipe->embedder_input;
  return options;
}

}  // namespace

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
  check_embedder();
}

std::shared_ptr<Namer> OpenGallery::namer() {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<const gallery::Contents> contents = store_.contents();
  check_embedder();  // Another process may have enrolled the first face since this one opened the file.
  if (!namer_ || &namer_->contents() != contents.get())
    namer_ = std::make_shared<Namer>(contents, pipeline_.embedder().matching());
  return namer_;
}

std::vector<gallery::StoredFace> OpenGallery::add(std::span<const gallery::NewFace> faces) {
  if (faces.empty()) return {};
  const std::lock_guard lock(mutex_);
  return store_.add(own_recipe(), faces);
}

gallery::Recipe OpenGallery::own_recipe() {
  const EngineOptions& options = pipeline_.options();
  return {lasting_choice(pipeline_.detector()), lasting_choice(options.embedder),
          pipeline_.embedder().fingerprint(), options.detector_input, options.embedder_input};
}

void OpenGallery::check_embedder() {
  const std::optional<gallery::Recipe> stored = store_.recipe();
  if (!stored) return;
  const gallery::Recipe own = about(path_.string(), [&] { return own_recipe(); });
  if (own.fingerprint == stored->fingerprint) return;
  if (own.embedder == stored->embedder && own.embedder_input != stored->embedder_input) {
    fail(
        "{} was built with {} as the embedder's input, not {}. Leave out --embedder-input, or start a new "
        "gallery.",
        path_.string(), stored->embedder_input.empty() ? "the usual pixels" : stored->embedder_input,
        own.embedder_input);
  }
  if (own.embedder == stored->embedder) {
    fail("{} was built with another version of {}. Restore that file, or start a new gallery.",
         path_.string(), own.embedder);
  }
  fail("{} was built with {}, not {}. Leave out --embedder, or start a new gallery.", path_.string(),
       stored->embedder, pipeline_.options().embedder);
}

}  // namespace mien::engine
