#include "embed/subspace_model.h"

#include "base/model_file.h"
#include "compute/gabor.h"

namespace mien::embed {
namespace {

using compute::Metric;

constexpr ModelFormat kFormat = {"mien-embedder", 1,
                                 "an embedder made by `mien train eigenfaces` or `mien train gabor`"};

// In the order of their enums.
constexpr std::array kMethodNames = {"eigenfaces", "gabor"};
constexpr std::array kMetricNames = {"dot", "l1", "l2"};

}  // namespace

std::vector<std::uint8_t> encode_model(const SubspaceModel& model) {
  const Projection& projection = model.projection;
  const auto [parts, inputs] = projection.layout;
  Safetensors file;
  file.metadata = {{"method", kMethodNames[static_cast<int>(model.method)]},
                   {"detector", model.detector},
                   {"width", fmt::to_string(model.frame.size.width)},
                   {"height", fmt::to_string(model.frame.size.height)},
                   {"metric", kMetricNames[static_cast<int>(model.matching.metric)]},
                   {"gain", fmt::to_string(projection.gain)},
                   {"threshold", fmt::to_string(model.matching.pair_threshold)},
                   {"threshold_rise", fmt::to_string(model.matching.rise)}};
  file.tensors["mean"] = {{parts, inputs}, projection.mean};
  file.tensors["basis"] = {{parts, projection.outputs, inputs}, projection.basis};
  if (model.method == TrainingMethod::kEigenfaces)
    file.tensors["eigenvalues"] = {{projection.outputs}, projection.eigenvalues};
  if (const auto& eyes = model.frame.eyes)
    file.tensors["eyes"] = {{2, 2}, {(*eyes)[0].x, (*eyes)[0].y, (*eyes)[1].x, (*eyes)[1].y}};
  return encode_model_file(kFormat, std::move(file));
}

SubspaceModel decode_model(std::span<const std::uint8_t> bytes) {
  ModelFile file(kFormat, bytes);
  SubspaceModel model;
  model.method = file.choice<TrainingMethod>("method", kMethodNames);
  model.detector = file.text("detector");
  Size& size = model.frame.size;
  size.width = file.number("width", 1, Frame::kMaxPixels);
  size.height = file.number("height", 1, Frame::kMaxPixels / size.width);
  if (model.method == TrainingMethod::kGabor && size != compute::gabor::kFace) ModelFile::refuse("size");
  if (file.has("eyes")) {
    const std::vector<float> eyes = file.tensor("eyes", {2, 2});
    model.frame.eyes = {Point{eyes[0], eyes[1]}, Point{eyes[2], eyes[3]}};
  }
  model.matching = {file.choice<Metric>("metric", kMetricNames), file.number("threshold", -1.F, 1.F),
                    file.number("threshold_rise", 0.F, 10.F)};

  Projection& projection = model.projection;
  projection.layout = layout_of(model.method, model.frame);
  const auto [parts, inputs] = projection.layout;
  projection.outputs = file.length("basis", 1, INT32_MAX);
  projection.mean = file.tensor("mean", {parts, inputs});
  projection.basis = file.tensor("basis", {parts, projection.outputs, inputs});
  if (model.method == TrainingMethod::kEigenfaces)
    projection.eigenvalues = file.tensor("eigenvalues", {projection.outputs});
  projection.gain = file.number("gain", 1e-20F, 1e20F);
  return model;
}

}  // namespace mien::embed
