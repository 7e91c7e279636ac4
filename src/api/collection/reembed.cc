#include "api/collection/reembed.h"

#include "base/error.h"
#include "embed/alignment.h"
#include "engine/pipeline/model_signature.h"
#include "engine/runtime/model_files.h"
#include "store/rows.h"

namespace mien::collection {
namespace {

using store::Id;
using store::sqlite::Database;

/// Where a stored face's landmarks lie in its crop.
std::vector<Point> landmarks_in_crop(Database& database, Id id) {
  store::sqlite::Statement row =
      database.query("SELECT x, y, width, height, landmarks FROM faces WHERE id = ?", id);
  row.step();
  Face face{.box = store::box_at(row, 0), .landmarks = store::landmarks_at(row, 4)};
  const Transform crop_from_picture = embed::picture_from_crop(face).inverse();
  for (Point& landmark : face.landmarks) landmark = crop_from_picture(landmark);
  return face.landmarks;
}

/// Appends the faces' embeddings to `embeddings`.
void embed_crops(engine::Pipeline& pipeline, Database& database, std::span<const Id> ids,
                 std::vector<std::vector<float>>& embeddings) {
  std::vector<Picture> crops;
  std::vector<std::vector<Point>> landmarks;
  for (const Id id : ids) {
    crops.push_back(Picture::from_bytes(store::read_crop(database, id)));
    landmarks.push_back(landmarks_in_crop(database, id));
  }
  const PhotoSink take = [&](Photo photo) {
    if (!photo.error.empty())
      fail("the gallery is damaged (the crop of face {}: {})", ids[photo.index], photo.error);
    store::check_storable(database, photo.faces.at(0), fmt::format("face {}", ids[photo.index]));
    embeddings.push_back(std::move(photo.faces[0].embedding));
  };
  engine::Job job = engine::photo_job(crops, engine::Goal::kDetect, take);
  job.extend = [&](engine::Backend& backend, compute::Workspace& workspace, std::span<engine::Item> items) {
    std::vector<embed::FaceInPicture> faces;
    for (engine::Item& item : items) {
      for (Face& face : item.photo.faces) {
        face.landmarks = landmarks[item.photo.index];
        faces.push_back({item.picture, &face});
      }
    }
    pipeline.embedder_on(backend).embed(workspace, faces);
  };
  pipeline.run(job);
}

}  // namespace

std::size_t reembed_faces(store::GalleryFile& file, const EngineOptions& options,
                          const Reporting& reporting) {
  constexpr std::size_t kCropsAtOnce = 1024;
  if (options.embedder.empty()) fail("{}: name the embedder to move to, with --embedder", file.name());
  engine::Pipeline pipeline({.compute = options.compute,
                             .detector = std::string(engine::kNoDetector),
                             .embedder = options.embedder,
                             .models = options.models,
                             .notice = options.notice,
                             .embedder_input = options.embedder_input});
  store::ModelSignature signature = engine::signature_of(pipeline);
  std::size_t count = 0;
  file.write([&](Database& database) {
    const store::ModelSignature old = store::read_signature(database);
    signature.detector = old.detector;
    signature.detector_input = old.detector_input;
    store::write_signature(database, signature);
    const std::vector<Id> ids = database.integers("SELECT id FROM faces ORDER BY id");
    count = ids.size();
    if (signature.fingerprint == old.fingerprint) return;

    // They are written last, so that readers are held up for that long alone.
    database.run("DELETE FROM meta WHERE key = 'dimensions'");
    std::vector<std::vector<float>> embeddings;
    while (embeddings.size() < count) {
      const std::span rest = std::span(ids).subspan(embeddings.size());
      embed_crops(pipeline, database, rest.first(std::min(kCropsAtOnce, rest.size())), embeddings);
      if (reporting.progress) reporting.progress(embeddings.size(), count);
    }
    for (std::size_t i = 0; i < count; ++i)
      database.run("UPDATE faces SET embedding = ? WHERE id = ?", store::blob_of(embeddings[i]), ids[i]);
  });
  return count;
}

}  // namespace mien::collection
