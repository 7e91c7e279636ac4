#include "describe/subspace_model.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/safetensors.h"
#include "base/sha256.h"
#include "compute/gabor.h"

namespace mien::describe {
namespace {

using compute::Metric;

constexpr const char* kFormatName = "mien-embedder";
constexpr int kModelVersion = 1;

// In the order of their enums.
constexpr std::array kMethodNames = {"eigenfaces", "gabor"};
constexpr std::array kMetricNames = {"dot", "l1", "l2"};

std::string checksum_of(const std::vector<float>& values) {
  return sha256({reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(float)});
}

/// Takes checked values out of a file.
class Fields {
 public:
  explicit Fields(Safetensors& file) : file_(file) {}

  const std::string& text(const std::string& key) const {
    if (!file_.metadata.contains(key)) refuse(key);
    return file_.metadata.at(key);
  }

  template <typename Number>
  Number number(const std::string& key, Number least, Number most) const {
    const std::string& digits = text(key);
    Number value{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || !(value >= least && value <= most))
      refuse(key);
    return value;
  }

  template <typename Enum>
  Enum choice(const std::string& key, std::span<const char* const> names) const {
    const auto found = std::ranges::find(names, text(key));
    if (found == names.end()) refuse(key);
    return static_cast<Enum>(found - names.begin());
  }

  std::vector<float> tensor(const std::string& name, const std::vector<int>& shape) {
    Safetensors::Tensor& found = file_.tensors[name];
    if (found.shape != shape || !std::ranges::all_of(found.values, [](float v) { return std::isfinite(v); }))
      refuse(name);
    const auto checksum = file_.metadata.find(name + "_sha256");
    if (checksum != file_.metadata.end() && checksum->second != checksum_of(found.values))
      fail("the model is damaged (the checksum of its {} differs)", name);
    return std::move(found.values);
  }

  [[noreturn]] static void refuse(const std::string& key) {
    fail("the model is damaged (its {} is missing or wrong)", key);
  }

 private:
  Safetensors& file_;
};

}  // namespace

std::vector<std::uint8_t> encode_model(const SubspaceModel& model) {
  const Projection& projection = model.projection;
  const auto [parts, inputs] = projection.layout;
  Safetensors file;
  file.metadata = {{"format", kFormatName},
                   {"version", fmt::to_string(kModelVersion)},
                   {"method", kMethodNames[static_cast<int>(model.method)]},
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
  for (const auto& [name, tensor] : file.tensors)
    file.metadata[name + "_sha256"] = checksum_of(tensor.values);
  return encode_safetensors(file);
}

SubspaceModel decode_model(std::span<const std::uint8_t> bytes) {
  Safetensors file = decode_safetensors(bytes);
  Fields fields(file);
  if (file.metadata["format"] != kFormatName)
    fail("this is not an embedder made by `mien train eigenfaces` or `mien train gabor`");
  if (const int version = fields.number("version", 1, INT32_MAX); version > kModelVersion)
    fail("the model's format is version {}, and this mien reads up to {}; upgrade mien", version,
         kModelVersion);

  SubspaceModel model;
  model.method = fields.choice<TrainingMethod>("method", kMethodNames);
  model.detector = fields.text("detector");
  Size& size = model.frame.size;
  size.width = fields.number("width", 1, Frame::kMaxPixels);
  size.height = fields.number("height", 1, Frame::kMaxPixels / size.width);
  if (model.method == TrainingMethod::kGabor && size != compute::gabor::kFace) Fields::refuse("size");
  if (file.tensors.contains("eyes") || file.metadata.contains("eyes_sha256")) {
    const std::vector<float> eyes = fields.tensor("eyes", {2, 2});
    model.frame.eyes = {Point{eyes[0], eyes[1]}, Point{eyes[2], eyes[3]}};
  }
  model.matching = {fields.choice<Metric>("metric", kMetricNames), fields.number("threshold", -1.F, 1.F),
                    fields.number("threshold_rise", 0.F, 10.F)};

  Projection& projection = model.projection;
  projection.layout = layout_of(model.method, model.frame);
  const auto [parts, inputs] = projection.layout;
  const std::vector<int>& shape = file.tensors["basis"].shape;
  if (shape.size() != 3 || shape[1] == 0) Fields::refuse("basis");
  projection.outputs = shape[1];
  projection.mean = fields.tensor("mean", {parts, inputs});
  projection.basis = fields.tensor("basis", {parts, projection.outputs, inputs});
  if (model.method == TrainingMethod::kEigenfaces)
    projection.eigenvalues = fields.tensor("eigenvalues", {projection.outputs});
  projection.gain = fields.number("gain", 1e-20F, 1e20F);
  return model;
}

}  // namespace mien::describe
