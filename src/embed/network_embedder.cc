#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "embed/alignment.h"
#include "embed/embedder.h"
#include "embed/quality.h"

namespace mien::embed {
namespace {

using graph::PixelFormat;

/// The pixel format that an embedding network expects, and its threshold.
struct Convention {
  PixelFormat format;
  float pair_threshold = 0;
};

/// Networks converted from MXNet, such as SFace, begin by normalising the picture themselves.
bool normalises_itself(const graph::Model& model) {
  return std::ranges::any_of(model.nodes, [&](const graph::Node& node) {
    return (node.op == "Sub" || node.op == "Mul" || node.op == "Div") &&
           std::ranges::count(node.inputs, model.input) > 0;
  });
}

/// Recognises the network by its file or by its first layers.
Convention convention_of(const compute::NetworkSource& source) {
  constexpr std::string_view kMobileFaceNet =
      "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507";
  if (source.digest == kMobileFaceNet) {
    return {PixelFormat::standardised({123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}),
            0.28F};  // ImageNet's.
  }
  if (normalises_itself(*source.model)) return {{}, 0.363F};
  return {PixelFormat::standardised({127.5F, 127.5F, 127.5F}, {127.5F, 127.5F, 127.5F}),
          0.28F};  // The ArcFace family.
}

class NetworkEmbedder final : public Embedder {
 public:
  NetworkEmbedder(const compute::NetworkSource& source, const PixelFormat& format,
                  const compute::Device& device, Precision precision)
      : network_(source, format, device, precision), batch_faces_(device.batch_limits().batch_faces) {
    if (source.model->outputs.size() != 1) {
      fail("{}: this is not an embedder: it has {} outputs, not one", source.name,
           source.model->outputs.size());
    }
  }

  void embed(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const override {
    for (std::size_t first = 0; first < faces.size(); first += batch_faces_) {
      embed_batch(workspace, faces.subspan(first, std::min(batch_faces_, faces.size() - first)));
    }
  }

 private:
  void embed_batch(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const;

  compute::ExecutableCache network_;
  std::size_t batch_faces_;
};

void NetworkEmbedder::embed_batch(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const {
  compute::Queue& queue = *workspace.queue;
  const int samples = static_cast<int>(faces.size());
  const auto executable = network_.for_size(queue, kCropSize);
  const std::size_t crop_bytes = compute::bytes_of(kCropSize);
  const std::size_t dimensions = executable->output_floats(1);

  std::vector<compute::WarpJob> jobs;
  for (const FaceInPicture& item : faces) jobs.push_back({item.picture, picture_from_crop(*item.face)});
  std::vector<float> values(samples * dimensions);
  const compute::Address crops = workspace.inputs.reserve(queue, samples * crop_bytes);
  const compute::Address outputs = workspace.outputs.reserve(queue, values.size() * sizeof(float));
  workspace.warp(jobs, kCropSize, crops);
  queue.run(*executable, samples, crops, outputs);
  const std::vector<float> sharpness = queue.measure_sharpness(crops, samples, kCropSize);
  queue.download(outputs, std::as_writable_bytes(std::span(values)));

  for (std::size_t i = 0; i < faces.size(); ++i) {
    std::vector<float>& embedding = faces[i].face->embedding;
    embedding.assign(&values[i * dimensions], &values[i * dimensions] + dimensions);
    const double length =
        std::sqrt(std::inner_product(embedding.begin(), embedding.end(), embedding.begin(), 0.));
    if (!std::isfinite(length))
      fail("{}: the network's output is not finite; try --precision float32", network_.name());
    for (float& value : embedding) value = length > 0 ? static_cast<float>(value / length) : 0;
    faces[i].face->quality = face_quality(*faces[i].face, sharpness[i]);
    if (faces[i].crop == nullptr) continue;
    *faces[i].crop = Image(kCropSize.width, kCropSize.height);
    queue.download(crops + i * crop_bytes, std::as_writable_bytes(faces[i].crop->bytes()));
  }
}

class NetworkEmbedderModel final : public EmbedderModel {
 public:
  NetworkEmbedderModel(compute::NetworkSource source, const std::optional<PixelFormat>& format)
      : source_(std::move(source)), format_(format.value_or(convention_of(source_).format)) {}

  std::string fingerprint() const override {
    // Galleries store this text: it may change only when the embeddings do.
    return fmt::format("onnx {} crop arcface-112 {} scale {:.6f} bias {:.4f}", source_.digest,
                       format_.bgr ? "bgr" : "rgb", fmt::join(format_.scale, ","),
                       fmt::join(format_.bias, ","));
  }

  Matching matching() const override {
    constexpr float kRise = 0.066F;  // docs/accuracy.md has the calibration.
    return {compute::Metric::kDot, convention_of(source_).pair_threshold, kRise};
  }

  std::unique_ptr<Embedder> prepare(const compute::Device& device, Precision precision) const override {
    return std::make_unique<NetworkEmbedder>(source_, format_, device, precision);
  }

 private:
  compute::NetworkSource source_;
  PixelFormat format_;
};

}  // namespace

std::unique_ptr<EmbedderModel> make_network_embedder(compute::NetworkSource source,
                                                     const std::optional<graph::PixelFormat>& format) {
  return std::make_unique<NetworkEmbedderModel>(std::move(source), format);
}

}  // namespace mien::embed
