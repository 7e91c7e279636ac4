#include "api/collection/reembed.h"

#include "base/error.h"
#include "embed/alignment.h"
#include "engine/pipeline/pipeline.h"
#include "engine/runtime/model_files.h"
#include "engine/runtime/model_signature.h"
#include "store/faces.h"
#include "store/listing.h"

namespace mien::collection {
namespace {

using store::Id;
using store::sqlite::Database;

std::vector<Point> landmarks_in_crop(Face face) {
  const Transform crop_from_picture = embed::picture_from_crop(face).inverse();
  for (Point& landmark : face.landmarks) landmark = crop_from_picture(landmark);
  return face.landmarks;
}

/// Appends the faces, each with its id and new embedding, to `embedded`.
void embed_crops(engine::ModelSet& models, Database& database, std::span<const Id> ids,
                 std::vector<Face>& embedded) {
  std::vector<Picture> crops;
  std::vector<std::vector<Point>> landmarks;
  for (const Id id : ids) {
    crops.push_back(Picture::from_bytes(store::read_crop(database, id)));
    landmarks.push_back(landmarks_in_crop(store::read_geometry(database, id)));
  }
  std::vector<Face> faces(ids.size());
  const auto embed_aligned = [&](const compute::Device& device, compute::Workspace& workspace,
                                 std::span<engine::Item> items) {
    analysis::FaceBatch batch;
    for (const engine::Item& item : items) {
      if (item.photo.faces.empty()) continue;
      Face& face = faces[item.photo.index] = item.photo.faces[0];
      face.landmarks = landmarks[item.photo.index];
      batch.add(item.picture, {&face, 1});
    }
    (*models.embedding_stage(device))(workspace, batch);
  };
  run_pipeline(models, {.reads_images = true, .device_stage = embed_aligned}, crops, [&](const Photo& photo) {
    if (!photo.error.empty())
      fail("the gallery is damaged (the crop of face {}: {})", ids[photo.index], photo.error);
    embedded.push_back({.embedding = std::move(faces[photo.index].embedding), .id = ids[photo.index]});
  });
}

}  // namespace

std::size_t reembed_faces(store::GalleryFile& file, const EngineOptions& options,
                          const Reporting& reporting) {
  constexpr std::size_t kCropsAtOnce = 1024;
  if (options.embedder.empty()) fail("{}: name the embedder to move to, with --embedder", file.name());
  engine::ModelSet models({.detector = std::string(engine::kNoDetector),
                           .embedder = options.embedder,
                           .models = options.models,
                           .notice = options.notice,
                           .embedder_input = options.embedder_input,
                           .session = options.session});
  store::ModelSignature signature = engine::signature_of(models);
  std::size_t count = 0;
  file.write([&](Database& database) {
    const store::ModelSignature old = store::read_signature(database);
    signature.detector = old.detector;
    signature.detector_input = old.detector_input;
    store::write_signature(database, signature);
    const std::vector<Id> ids = store::find_faces(database, {});
    count = ids.size();
    if (signature.fingerprint == old.fingerprint) return;

    std::vector<Face> embedded;
    while (embedded.size() < count) {
      const std::span rest = std::span(ids).subspan(embedded.size());
      embed_crops(models, database, rest.first(std::min(kCropsAtOnce, rest.size())), embedded);
      if (reporting.progress) reporting.progress(embedded.size(), count);
    }
    store::replace_embeddings(database, embedded);  // Last, so that readers wait only for this.
  });
  return count;
}

}  // namespace mien::collection
