#include <algorithm>

#include "base/error.h"
#include "base/sha256.h"
#include "embed/alignment.h"
#include "embed/embedder.h"
#include "embed/quality.h"
#include "embed/subspace_model.h"

namespace mien::embed {
namespace {

class SubspaceEmbedder final : public Embedder {
 public:
  SubspaceEmbedder(const SubspaceModel& model, const std::string& name, const compute::Device& device)
      : model_(model),
        name_(name),
        projector_(*device.make_queue(), model.projection, model.matching.metric == compute::Metric::kDot),
        batch_faces_(device.batch_limits().batch_faces) {}

  void embed(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const override {
    for (std::size_t first = 0; first < faces.size(); first += batch_faces_) {
      embed_batch(workspace, faces.subspan(first, std::min(batch_faces_, faces.size() - first)));
    }
  }

 private:
  void embed_batch(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const {
    compute::Queue& queue = *workspace.queue;
    const int count = static_cast<int>(faces.size());
    const auto reserve = [&](compute::Scratch& scratch, int dimensions) {
      return compute::Matrix{scratch.reserve(queue, sizeof(float) * count * dimensions), count, dimensions};
    };
    const Size size = model_.frame.size;
    const int dimensions = model_.projection.dimensions();
    const compute::Matrix greys = reserve(workspace.inputs, size.width * size.height);
    const compute::Matrix room = reserve(workspace.pyramid, model_.projection.layout.features());
    const compute::Matrix embeddings = reserve(workspace.outputs, dimensions);

    std::vector<compute::WarpJob> jobs;
    for (const FaceInPicture& item : faces)
      jobs.push_back({item.picture, picture_from_frame(*item.face, model_.frame)});
    workspace.sample(jobs, size, greys.values);
    projector_.apply(queue, extract_features(queue, model_.method, greys, room.values), embeddings.values);
    const std::vector<float> values = download(queue, embeddings);
    if (!std::ranges::all_of(values, [](float value) { return std::abs(value) < 1e15F; }))
      fail("{}: the model is damaged (its output is out of range)", name_);
    for (std::size_t i = 0; i < faces.size(); ++i)
      faces[i].face->embedding.assign(&values[i * dimensions], &values[i * dimensions] + dimensions);
    inspect_crops(workspace, faces);
  }

  /// Whole pictures keep a quality of 1, since the threshold was calibrated on such pictures, whatever their
  /// quality.
  void inspect_crops(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const {
    const bool rated = model_.frame.eyes.has_value();
    if (!rated && std::ranges::none_of(faces, [](const FaceInPicture& item) { return item.crop != nullptr; }))
      return;
    compute::Queue& queue = *workspace.queue;
    const std::size_t crop_bytes = compute::bytes_of(kCropSize);
    const compute::Address crops = workspace.inputs.reserve(queue, faces.size() * crop_bytes);
    std::vector<compute::WarpJob> jobs;
    for (const FaceInPicture& item : faces) jobs.push_back({item.picture, picture_from_crop(*item.face)});
    workspace.warp(jobs, kCropSize, crops);
    const std::vector<float> sharpness =
        queue.measure_sharpness(crops, static_cast<int>(faces.size()), kCropSize);
    for (std::size_t i = 0; i < faces.size(); ++i) {
      if (rated) faces[i].face->quality = face_quality(*faces[i].face, sharpness[i]);
      if (faces[i].crop == nullptr) continue;
      *faces[i].crop = Image(kCropSize.width, kCropSize.height);
      queue.download(crops + i * crop_bytes, std::as_writable_bytes(faces[i].crop->bytes()));
    }
  }

  const SubspaceModel& model_;
  const std::string& name_;
  Projector projector_;
  std::size_t batch_faces_;
};

class SubspaceEmbedderModel final : public EmbedderModel {
 public:
  SubspaceEmbedderModel(std::span<const std::uint8_t> bytes, std::string name)
      : name_(std::move(name)),
        model_(with_context(name_, [&] { return decode_model(bytes); })),
        digest_(sha256(bytes)) {}

  // The file holds the preprocessing and the threshold too.
  std::string fingerprint() const override { return "safetensors " + digest_; }
  Matching matching() const override { return model_.matching; }
  std::string detector() const override { return model_.detector; }

  std::unique_ptr<Embedder> prepare(const compute::Device& device, Precision /*precision*/) const override {
    return std::make_unique<SubspaceEmbedder>(model_, name_, device);
  }

 private:
  std::string name_;
  SubspaceModel model_;
  std::string digest_;
};

}  // namespace

std::unique_ptr<EmbedderModel> make_subspace_embedder(std::span<const std::uint8_t> bytes, std::string name) {
  return std::make_unique<SubspaceEmbedderModel>(bytes, std::move(name));
}

}  // namespace mien::embed
