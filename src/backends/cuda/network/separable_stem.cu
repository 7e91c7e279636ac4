// A network's first convolution and the separable layers after it, from the caller's bytes or floats.
//
// The work is split as in separable.cu, but a warp needs no shared memory: lane 4g + t loads channel t of the
// windows of its four pixels, a row ahead, and the results of one product stay in their registers as the
// operands of the next. Speed is limited by the L1 cache and by instruction issue.

#include "backends/cuda/network/separable.cuh"
#include "base/image.h"

namespace mien::cuda {
namespace {

using Sums = PanelSums<kNarrowPanel>;
using Run = Halves<Sums::kTiles>;

/// One step of depth for a lane's pixels.
struct Operands {
  uint2 pixels[kLanePixels] = {};

  __device__ void add_to(Sums& sums, const void* weights, int step) const {
    const auto [a, b, c, d] = pixels;
    sums.add({a.x, b.x, a.y, b.y}, {c.x, d.x, c.y, d.y},
             static_cast<const uint4*>(weights) + step * Sums::kStepSize + lane_index());
  }
};

/// Reads one channel of the three inputs under each of a lane's pixels, a row at a time.
class WindowReader {
 public:
  struct Raw {
    unsigned values[kLanePixels][3];
  };

  __device__ explicit WindowReader(const MapStep& stem) : stem_(stem) {
    const bool present = lane_index() % 4 < stem.input.channels;
    channel_ = present ? lane_index() % 4 : 0;
    scale_ = present ? stem.source.scale[channel_] : 0;
    bias_ = present ? stem.source.bias[channel_] : 0;
  }

  /// A window that reaches into the padding is read one pixel further in, and its halves are shifted back.
  __device__ void aim(int index, int image, int x) {
    const int left = stem_.columns.source(x, 0);
    const int inside = min(max(left, 0), stem_.input.width - 3);
    places_[index] = image * stem_.in.sample_stride + stem_.source.place(0, inside, channel_);
    byte_orders_[index] = left < inside ? 0x7632'1076 : left > inside ? 0x7676'5432 : 0x7654'3210;
  }

  __device__ Raw load(int y) const {
    const int row = min(max(y, 0), stem_.input.height - 1) * stem_.source.row_stride;
    return stem_.in.type == Type::kByte ? load_as<std::uint8_t, kRgb>(row) : load_as<unsigned, 1>(row);
  }

  __device__ Operands normalised(const Raw& raw, int y) const {
    // Converts a byte to a float by putting it in the lowest bits of 2^23, and subtracting 2^23.
    constexpr float kTwoToThe23 = 8'388'608;
    const bool is_byte = stem_.in.type == Type::kByte;
    const bool inside = y >= 0 && y < stem_.input.height;
    const auto value = [&](unsigned bits) {
      const float number =
          is_byte ? __uint_as_float(bits | 0x4B00'0000) - kTwoToThe23 : __uint_as_float(bits);
      return number * scale_ + bias_;
    };
    Operands operands;
#pragma unroll
    for (int i = 0; i < kLanePixels && inside; ++i) {
      const unsigned(&bits)[3] = raw.values[i];
      const Run run = {
          {__floats2half2_rn(value(bits[0]), value(bits[1])), __floats2half2_rn(value(bits[2]), 0)}};
      uint2 words;
      memcpy(&words, &run, sizeof run);
      operands.pixels[i] = {__byte_perm(words.x, words.y, byte_orders_[i]),
                            __byte_perm(words.x, words.y, byte_orders_[i] >> 16)};
    }
    return operands;
  }

 private:
  template <typename T, int kPixelStride>
  __device__ Raw load_as(int row) const {
    Raw raw;
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) {
      const T* window = static_cast<const T*>(stem_.in.data) + (row + places_[i]);
#pragma unroll
      for (int kx = 0; kx < 3; ++kx) raw.values[i][kx] = window[kx * kPixelStride];
    }
    return raw;
  }

  const MapStep& stem_;
  int channel_;
  float scale_;
  float bias_;
  int places_[kLanePixels];
  unsigned byte_orders_[kLanePixels];
};

template <OutputMode kOutputMode>
__global__ void __launch_bounds__(Separable::kBlockThreads, SeparableStem::kResidentBlocks)
    separable_stem(const __grid_constant__ SeparableStem both) {
  using LaneFilter = Filter<Sums::kTiles, kOutputMode>;
  const auto& [stem, job] = both;
  const int strip = blockIdx.x * job.strips + warp_index();
  const int top = blockIdx.y * job.band;
  const int channel = Sums::channel_in(0);
  const Epilogue& last = job.expands ? job.expand.epilogue : stem.epilogue;

  LaneFilter filter(job, strip, channel);
  WindowReader reader(stem);
  Clamp clamps[kLanePixels];  // They make the padding zero.
#pragma unroll
  for (int i = 0; i < kLanePixels; ++i) {
    const Pixel pixel = pixel_in(job, strip, lane_index() / 4 * kLanePixels + i);
    const bool inside = pixel.x < job.input.width;
    reader.aim(i, inside ? pixel.image : 0, inside ? pixel.x : 0);
    if (inside) clamps[i] = Clamp(last.bounds);
  }

  const int begin = top * LaneFilter::kStride - 1;
  const int end = (min(top + job.band, job.rows) - 1) * LaneFilter::kStride + 2;
  await_previous_kernel();
  int from = stem.rows.source(begin, 0);
  WindowReader::Raw middle = reader.load(from + 1);
  WindowReader::Raw lower = reader.load(from + 2);
  Operands shared_row = reader.normalised(reader.load(from), from);  // Shared with the window above.
#pragma unroll 1
  for (int y = begin; y < end; ++y, from += 2) {
    Sums sums;
    sums.start(stem.epilogue, channel);
    shared_row.add_to(sums, stem.weights, 0);
    reader.normalised(middle, from + 1).add_to(sums, stem.weights, 1);
    shared_row = reader.normalised(lower, from + 2);
    shared_row.add_to(sums, stem.weights, 2);
    middle = reader.load(from + 3);
    lower = reader.load(from + 4);

    Line<Sums::kTiles> line;
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) line.pixels[i + 1] = sums.rounded(i);
    if (job.expands) {
      Operands operands;
#pragma unroll
      for (int i = 0; i < kLanePixels; ++i) {
        const Run run = activated(line.pixels[i + 1], stem.epilogue, channel);
        memcpy(&operands.pixels[i], &run, sizeof run);
      }
      sums.start(job.expand.epilogue, channel);
      operands.add_to(sums, job.expand.weights, 0);
#pragma unroll
      for (int i = 0; i < kLanePixels; ++i) line.pixels[i + 1] = sums.rounded(i);
    }
    line.finish(last.slopes, channel, clamps, y >= 0 && y < job.input.height);
    filter.add(line, y, top);
  }
}

}  // namespace

Kernel<SeparableStem> separable_stem_kernel(OutputMode output_mode) {
  return {output_mode == OutputMode::kPlain     ? separable_stem<OutputMode::kPlain>
          : output_mode == OutputMode::kStrided ? separable_stem<OutputMode::kStrided>
                                                : separable_stem<OutputMode::kPooled>,
          Separable::kBlockThreads};
}

}  // namespace mien::cuda
