#include <algorithm>

#include "backends/cpu/layers.h"
#include "base/aligned.h"

namespace mien::cpu {
namespace {

/// Copies columns [first, first + width) of a matrix, with zeros for those past its last, and returns the
/// end.
float* pack_columns(const std::vector<float>& matrix, int columns, int first, int width, float* out) {
  const int present = std::clamp(columns - first, 0, width);
  for (std::size_t row = 0; row < matrix.size(); row += columns, out += width) {
    if (present > 0) std::copy_n(&matrix[row + first], present, out);
    std::fill(out + present, out + width, 0.F);
  }
  return out;
}

class ConvolutionLayer : public Layer {
 protected:
  /// The weights are packed as panels of `panel_width` output channels, each [depth][width].
  ConvolutionLayer(const graph::Conv& conv, const Kernels& kernels, int panel_width)
      : Layer(conv.input, conv.output, conv.rows), columns_(conv.columns), kernels_(kernels) {
    const int outputs = output.channels;
    const std::size_t weight_count = conv.weights.size() / outputs * output_pitch;
    residual = conv.residual;
    cost_of_row = static_cast<std::int64_t>(weight_count) * output.width;
    weight_bytes = weight_count * sizeof(float);

    float* next = storage_.reserve(weight_count + 2 * static_cast<std::size_t>(output_pitch));
    for (int first = 0; first < output_pitch; first += panel_width) {
      next = pack_columns(conv.weights, outputs, first, std::min(panel_width, output_pitch - first), next);
    }
    finish_ = {next, conv.slopes.empty() ? nullptr : next + output_pitch, conv.bounds};
    pack_columns(conv.slopes, outputs, 0, output_pitch,
                 pack_columns(conv.bias, outputs, 0, output_pitch, next));
  }

  const float* weights() const { return storage_.data(); }

  const float* residual_row(const RowTask& task, int y) const {
    return task.residual == nullptr ? nullptr : task.residual + std::ptrdiff_t{y} * output.row_size();
  }

  /// Input row `y`, or zeros in the padding.
  const float* padded_row(const RowTask& task, int y, int pitch) const {
    return y >= 0 && y < input.height ? task.input[y] : zeros_.data() + std::ptrdiff_t{margins.left} * pitch;
  }

  graph::Slide columns_;
  const Kernels& kernels_;
  Finish finish_;
  std::vector<float> zeros_;

 private:
  AlignedFloats storage_;
};

class DenseLayer final : public ConvolutionLayer {
 public:
  DenseLayer(const graph::Conv& conv, const Kernels& kernels)
      : ConvolutionLayer(conv, kernels, kernels.panel_width),
        input_pitch_(conv.source ? input.channels : input.pitch()),
        pointwise_(conv.pointwise()),
        joins_taps_(input_pitch_ == input.channels && columns_.dilation == 1) {
    margins = {columns_.pad_before,
               std::max(0, columns_.source(output.width - 1, columns_.kernel - 1) + 1 - input.width)};
    if (!pointwise_)
      zeros_.resize(static_cast<std::size_t>(margins.left + input.width + margins.right) * input_pitch_);
  }

  void compute(const RowTask& task) const override {
    Multiply job{.depth = std::ptrdiff_t{input.channels} * (joins_taps_ ? columns_.kernel : 1),
                 .step = std::ptrdiff_t{columns_.stride} * input_pitch_,
                 .weights = weights(),
                 .finish = finish_,
                 .pitch = output_pitch};
    // Without margins, the rows of a pointwise convolution form one run of pixels.
    const bool joins_rows =
        pointwise_ && task.input.stride == input.row_size() && task.output.stride == output.row_size();
    for (int first = 0; first < output_pitch; first += job.width) {
      job.width = std::min(kernels_.panel_width, output_pitch - first);
      job.finish.bias = finish_.bias + first;
      if (finish_.slopes != nullptr) job.finish.slopes = finish_.slopes + first;
      for (int y = task.begin; y < task.end;) {
        const int count =
            joins_rows ? std::min({task.end - y, task.input.run_from(y), task.output.run_from(y)}) : 1;
        list_segments(task, y);
        job.segments = task.pointers->data();
        job.segment_count = static_cast<int>(task.pointers->size());
        job.pixels = count * output.width;
        job.out = task.output[y] + first;
        if (task.residual != nullptr) job.residual = residual_row(task, y) + first;
        kernels_.multiply(job);
        y += count;
      }
      job.weights += job.segment_count * job.depth * job.width;
    }
  }

 private:
  void list_segments(const RowTask& task, int y) const {
    task.pointers->clear();
    for (int ky = 0; ky < rows.kernel; ++ky) {
      const float* row = padded_row(task, rows.source(y, ky), input_pitch_);
      for (int kx = 0; kx < (joins_taps_ ? 1 : columns_.kernel); ++kx) {
        task.pointers->push_back(row + std::ptrdiff_t{columns_.source(0, kx)} * input_pitch_);
      }
    }
  }

  int input_pitch_;
  bool pointwise_;
  bool joins_taps_;  // Whether the taps of one kernel row touch each other in memory.
};

class DepthwiseLayer final : public ConvolutionLayer {
 public:
  DepthwiseLayer(const graph::Conv& conv, const Kernels& kernels)
      : ConvolutionLayer(conv, kernels, conv.output.pitch()) {
    const auto is_usual = [&](const graph::Slide& slide) {
      return slide.kernel == 3 && slide.dilation == 1 && slide.stride == rows.stride && slide.stride <= 2;
    };
    is_3x3_ = is_usual(rows) && is_usual(columns_) && columns_.pad_before == 1 && columns_.pad_after <= 1 &&
              residual < 0;
    zeros_.resize(input.row_size());
  }

  void compute(const RowTask& task) const override {
    if (is_3x3_) return compute_3x3(task);
    for (int y = task.begin; y < task.end; ++y) {
      kernels_.depthwise(window_row(*this, columns_, task, y), weights(), finish_, residual_row(task, y));
    }
  }

 private:
  void compute_3x3(const RowTask& task) const {
    Depthwise3x3 job{.stride = rows.stride,
                     .input_width = input.width,
                     .width = output.width,
                     .pitch = output_pitch,
                     .weights = weights(),
                     .finish = finish_};
    for (int y = task.begin; y < task.end; y += job.rows) {
      job.rows = std::min(kernels_.depthwise_rows, task.end - y);
      for (int i = 0; i < (job.rows - 1) * rows.stride + 3; ++i)
        job.inputs[i] = padded_row(task, rows.source(y, i), 0);
      for (int i = 0; i < job.rows; ++i) job.outputs[i] = task.output[y + i];
      kernels_.depthwise_3x3(job);
    }
  }

  bool is_3x3_;
};

}  // namespace

std::unique_ptr<Layer> make_convolution(const graph::Conv& conv, const Kernels& kernels) {
  if (conv.depthwise) return std::make_unique<DepthwiseLayer>(conv, kernels);
  return std::make_unique<DenseLayer>(conv, kernels);
}

}  // namespace mien::cpu
