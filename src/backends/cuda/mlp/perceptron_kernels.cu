// Online backpropagation, a thread block for each network and a block of steps at a time.
//
// One matrix product gives the first layer's sums for the whole block, from the weights at the block's start.
// Each step then adds the effect of the earlier steps, from their error terms and the two examples' dot
// product, and the weights are updated once, at the block's end. To allow that, the stored weights already
// include all the future effect of momentum, so a step changes them only once. The part of that effect which
// has not happened yet is subtracted from the sums. This is the reference's arithmetic in another order. One
// network is latency-bound, since each step waits for the previous one; many networks are compute-bound.

#include "backends/cuda/mlp/perceptron_kernels.h"
#include "backends/cuda/reduce.cuh"

namespace mien::cuda {
namespace {

using compute::Layers;
using compute::MlpJob;

constexpr int kSteps = kStepsInABlock;
constexpr int kDepth = 32;               // The depth of a tile of the product.
constexpr int kColumns = 4 * kWarpSize;  // The width of a tile. A lane takes four columns.
constexpr int kOwn = kSteps / kWarps;    // The steps, or the rows of a tile, that a warp takes.
static_assert(kSteps == kWarpSize && kDepth == kWarpSize && kOwn == 4);

__device__ float4& four(float* first) { return *reinterpret_cast<float4*>(first); }

__device__ void add_times(float4& sum, float gain, const float4& value) {
  sum = {sum.x + gain * value.x, sum.y + gain * value.y, sum.z + gain * value.z, sum.w + gain * value.w};
}

struct Tiles {
  float4 weights[kDepth][kWarpSize];
  alignas(16) float inputs[kDepth][kSteps + 4];
  // [later][earlier]: the weight of an earlier step's gradient in a later step's sums.
  alignas(16) float couplings[kSteps][kSteps];
  float powers[kSteps + 1];  // Powers of the momentum.
  int rows[kSteps];
  int labels[kSteps];
};

template <int kLayers>
class Descent {
 public:
  __device__ Descent(const MlpJob& job, bool trains, float* scratch, Tiles& tiles)
      : job_(job), layers_(job.layers), trains_(trains), tiles_(tiles), sums_(scratch) {
    layers_.count = kLayers;
    values_ = sums_ + kSteps * pitch_;
    errors_ = values_ + layers_.start(kLayers);
    upper_ = errors_ + layers_.start(kLayers);
  }

  __device__ void run() {
    for (int i = threadIdx.x; i < (trains_ ? 2 : 1) * upper_floats_; i += kThreads)
      upper_[i] = job_.upper.as<float>()[i];
    if (threadIdx.x <= kSteps)
      tiles_.powers[threadIdx.x] = powf(rule_.momentum, static_cast<float>(threadIdx.x));
    if (trains_) add_momentum_tail(rule_.momentum_tail());
    for (int first = blockIdx.y * kSteps; first < job_.steps; first += gridDim.y * kSteps) {
      start_block(first);
      for (int t = 0; t < count_; ++t) {
        forward(t, first + t);
        if (trains_) backward(t);
      }
      if (trains_) end_block();
    }
    if (!trains_) return;
    add_momentum_tail(-rule_.momentum_tail());
    for (int i = threadIdx.x; i < 2 * upper_floats_; i += kThreads) job_.upper.as<float>()[i] = upper_[i];
  }

 private:
  __device__ void add_momentum_tail(float distance) const {
    __syncthreads();
    const float4* velocities = reinterpret_cast<float4*>(velocities_);
    float4* weights = reinterpret_cast<float4*>(weights_);
    const std::size_t count = job_.first_floats() / 4;
    for (std::size_t first = threadIdx.x; first < count; first += kOwn * kThreads) {
      float4 sums[kOwn] = {};
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        if (first + i * kThreads >= count) continue;
        sums[i] = __ldcg(weights + first + i * kThreads);
        add_times(sums[i], distance, __ldcg(velocities + first + i * kThreads));
      }
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        if (first + i * kThreads < count) weights[first + i * kThreads] = sums[i];
      }
    }
  }

  __device__ const float* example(int t) const {
    return job_.examples.values.as<float>() +
           static_cast<std::size_t>(tiles_.rows[t]) * job_.examples.dimensions;
  }

  /// For each of the warp's steps, this lane's input in the tile that starts at `top`.
  __device__ float4 load_inputs(int top) const {
    const auto load = [&](int i) {
      const int t = warp_index() * kOwn + i;
      const int input = top + lane_index();
      return t < count_ && input < job_.width ? __ldg(example(t) + job_.first_column + input) : 0;
    };
    return {load(0), load(1), load(2), load(3)};
  }

  __device__ void stage_inputs(const float4& inputs) const {
    __syncthreads();
    four(&tiles_.inputs[lane_index()][warp_index() * kOwn]) = inputs;
  }

  /// Adds the block's inputs times a matrix to the sums of the warp's steps, if they are `wanted`. The matrix
  /// is also scaled by `kept`.
  __device__ void add_product(float* matrix, int column, bool wanted, float kept,
                              float4 (&sums)[kOwn]) const {
    float4 inputs;
    float4 weights[kOwn];
    const auto place = [&](int top, int i) {
      const int row = top + warp_index() * kOwn + i;
      return row < job_.width && column < pitch_ ? matrix + static_cast<std::size_t>(row) * pitch_ + column
                                                 : nullptr;
    };
    const auto load = [&](int top) {
      inputs = load_inputs(top);
#pragma unroll
      for (int i = 0; i < kOwn; ++i)
        weights[i] = place(top, i) != nullptr ? __ldcg(&four(place(top, i))) : float4{};
    };
    load(0);
    for (int top = 0; top < job_.width; top += kDepth) {
      stage_inputs(inputs);
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        const float4 value = weights[i];
        tiles_.weights[warp_index() * kOwn + i][lane_index()] = value;
        if (kept != 1 && place(top, i) != nullptr)
          four(place(top, i)) = {kept * value.x, kept * value.y, kept * value.z, kept * value.w};
      }
      __syncthreads();
      load(top + kDepth);
      if (!wanted) continue;
#pragma unroll 8
      for (int k = 0; k < kDepth; ++k) {
        const float4 line = tiles_.weights[k][lane_index()];
        const float4 own = four(&tiles_.inputs[k][warp_index() * kOwn]);
        add_times(sums[0], own.x, line);
        add_times(sums[1], own.y, line);
        add_times(sums[2], own.z, line);
        add_times(sums[3], own.w, line);
      }
    }
  }

  __device__ void start_block(int first) {
    __syncthreads();
    count_ = min(kSteps, job_.steps - first);
    if (threadIdx.x < kSteps) {
      const int row = job_.order.as<int>()[first + min(static_cast<int>(threadIdx.x), count_ - 1)];
      tiles_.rows[threadIdx.x] = row;
      if (trains_) tiles_.labels[threadIdx.x] = job_.labels.as<int>()[row];
    }
    __syncthreads();
    const int own = warp_index() * kOwn;
    for (int left = 0; left < pitch_; left += kColumns) {
      const int column = left + 4 * lane_index();
      float4 sums[kOwn] = {};
      if (trains_) {
        add_product(velocities_, column, own < decay_steps_, tiles_.powers[count_], sums);
#pragma unroll
        for (int i = 0; i < kOwn; ++i) {
          const float4 to_come = sums[i];
          sums[i] = {};
          add_times(sums[i], -tiles_.powers[own + i] * rule_.momentum_tail(), to_come);
        }
      }
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        const auto start = [&](int unit) {
          return unit < layers_.units[0] ? __ldg(example(own + i) + unit) : 0;
        };
        if (job_.is_dual())
          add_times(sums[i], 1, {start(column), start(column + 1), start(column + 2), start(column + 3)});
      }
      add_product(weights_, column, true, 1, sums);
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        if (column < pitch_) four(sums_ + (own + i) * pitch_ + column) = sums[i];
      }
    }
    if (trains_) find_couplings();
    __syncthreads();
  }

  /// Fills `couplings`. The lane gives the earlier step, and the warp's steps are the later ones.
  __device__ void find_couplings() const {
    const int own = warp_index() * kOwn;
    float4 dots = {};
    if (job_.is_dual()) {
      const auto dot = [&](int i) {
        return __ldg(example(own + i) + job_.first_column + tiles_.rows[lane_index()]);
      };
      dots = {dot(0), dot(1), dot(2), dot(3)};
    } else {
      float4 inputs = load_inputs(0);
      for (int top = 0; top < job_.width; top += kDepth) {
        stage_inputs(inputs);
        __syncthreads();
        inputs = load_inputs(top + kDepth);
#pragma unroll 8
        for (int k = 0; k < kDepth; ++k)
          add_times(dots, tiles_.inputs[k][lane_index()], four(&tiles_.inputs[k][own]));
      }
    }
    const float each[] = {dots.x, dots.y, dots.z, dots.w};
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      const float arrived = (1 - tiles_.powers[max(own + i - lane_index(), 0)]) / (1 - rule_.momentum);
      tiles_.couplings[own + i][lane_index()] = each[i] * arrived;
    }
  }

  __device__ static float sigmoid(float sum) { return __fdividef(1, 1 + __expf(fminf(-sum, 80))); }

  /// A thread for each unit of the first layer, and a warp for each of a later one.
  __device__ void forward(int t, std::size_t step) const {
    for (int unit = threadIdx.x; unit < layers_.units[0]; unit += kThreads) {
      float4 parts = {sums_[t * pitch_ + unit], upper_[unit], 0, 0};
#pragma unroll
      for (int s = 0; s < kSteps; s += 4) {  // A step's coupling to itself and to later steps is zero.
        if (s >= t || !trains_) continue;
        const float4 couplings = four(&tiles_.couplings[t][s]);
        const float* pushes = sums_ + s * pitch_ + unit;
        parts.x += couplings.x * pushes[0];
        parts.y += couplings.y * pushes[pitch_];
        parts.z += couplings.z * pushes[2 * pitch_];
        parts.w += couplings.w * pushes[3 * pitch_];
      }
      values_[unit] = sigmoid(parts.x + parts.y + (parts.z + parts.w));
    }
    __syncthreads();
#pragma unroll
    for (int layer = 1; layer < kLayers; ++layer) {
      const float* inputs = values_ + layers_.start(layer - 1);
      for (int unit = warp_index(); unit < layers_.units[layer]; unit += kWarps) {
        const float* weights = upper_ + layers_.weights_start(layer) + unit * layers_.pitch(layer - 1);
        const int place = layers_.start(layer) + unit;
        float sum = lane_index() == 0 ? upper_[place] : 0;
#pragma unroll 4
        for (int i = lane_index(); i < layers_.units[layer - 1]; i += kWarpSize)
          sum += weights[i] * inputs[i];
        const float value = sigmoid(warp_sum(sum));
        if (lane_index() != 0) continue;
        values_[place] = value;
        if (layer < kLayers - 1) continue;
        if (job_.outputs.block != nullptr) job_.outputs.as<float>()[step * layers_.outputs() + unit] = value;
        if (trains_)
          set_error(place, compute::error_term(value, compute::target_of(unit, tiles_.labels[t]) - value));
      }
      __syncthreads();
    }
  }

  __device__ void set_error(int place, float error) const {
    errors_[place] = error;
    compute::adjust(upper_[place], upper_[place + upper_floats_], rule_.rate * error, rule_.momentum);
  }

  /// A thread computes a hidden unit's error term, and updates its outgoing weights. A step's sums are
  /// replaced by its gradient step for the first layer's velocities.
  __device__ void backward(int t) const {
#pragma unroll
    for (int layer = kLayers - 2; layer >= 0; --layer) {
      const float* errors = errors_ + layers_.start(layer + 1);
      const int nexts = layers_.units[layer + 1];
      for (int unit = threadIdx.x; unit < layers_.units[layer]; unit += kThreads) {
        const int place = layers_.start(layer) + unit;
        const float value = values_[place];
        float shortfall = 0;
        for (int first = 0; first < nexts; first += kOwn) {
          float* column = upper_ + layers_.weights_start(layer + 1) + first * layers_.pitch(layer) + unit;
          float3 loaded[kOwn];  // All the loads go before the stores, so that they overlap.
#pragma unroll
          for (int i = 0; i < kOwn; ++i) {
            const float* weight = column + i * layers_.pitch(layer);
            loaded[i] =
                first + i < nexts ? float3{*weight, weight[upper_floats_], errors[first + i]} : float3{};
          }
#pragma unroll
          for (int i = 0; i < kOwn; ++i) {
            auto [weight, velocity, error] = loaded[i];
            shortfall += weight * error;
            compute::adjust(weight, velocity, rule_.rate * error * value, rule_.momentum);
            if (first + i >= nexts) continue;
            column[i * layers_.pitch(layer)] = weight;
            column[i * layers_.pitch(layer) + upper_floats_] = velocity;
          }
        }
        const float error = compute::error_term(value, shortfall);
        set_error(place, error);
        if (layer == 0) sums_[t * pitch_ + unit] = rule_.first_rate * error;
      }
      if (layer > 0) __syncthreads();
    }
  }

  __device__ void end_block() const {
    const float whole = 1 / (1 - rule_.momentum);
    if (job_.is_dual()) {
      // Only this thread adds to these, in order. An atomic add avoids waiting for the old values.
      for (int unit = threadIdx.x; unit < layers_.units[0]; unit += kThreads) {
        for (int t = 0; t < count_; ++t) {
          const std::size_t place = static_cast<std::size_t>(tiles_.rows[t]) * pitch_ + unit;
          atomicAdd(weights_ + place, sums_[t * pitch_ + unit] * whole);
          atomicAdd(velocities_ + place, sums_[t * pitch_ + unit] * tiles_.powers[count_ - 1 - t]);
        }
      }
      return;
    }
    for (int top = 0; top < job_.width; top += kDepth) {
      stage_inputs(load_inputs(top));
      __syncthreads();
      for (int column = 4 * lane_index(); column < pitch_; column += kColumns)
        update_rows(top, column, whole);
    }
  }

  /// Updates this warp's rows of a tile, in the direct (primal) form.
  __device__ void update_rows(int top, int column, float whole) const {
    const int own = warp_index() * kOwn;
    float4 weights[kOwn] = {};
    float4 velocities[kOwn] = {};
    const auto place = [&](int i) {
      return static_cast<std::size_t>(min(top + own + i, job_.width - 1)) * pitch_ + column;
    };
    for (int t = 0; t < count_; ++t) {
      const float4 gradient_step = four(sums_ + t * pitch_ + column);
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        add_times(weights[i], tiles_.inputs[own + i][t] * whole, gradient_step);
        add_times(velocities[i], tiles_.inputs[own + i][t] * tiles_.powers[count_ - 1 - t], gradient_step);
      }
    }
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      if (top + own + i >= job_.width) continue;
      add_times(weights[i], 1, __ldcg(&four(weights_ + place(i))));
      add_times(velocities[i], 1, __ldcg(&four(velocities_ + place(i))));
    }
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      if (top + own + i >= job_.width) continue;
      four(weights_ + place(i)) = weights[i];
      four(velocities_ + place(i)) = velocities[i];
    }
  }

  const MlpJob job_;
  Layers layers_;
  const bool trains_;
  Tiles& tiles_;
  const compute::LearningRule rule_ = job_.rule;
  const int decay_steps_ = rule_.decay_steps();
  const int pitch_ = job_.layers.pitch(0);
  const int upper_floats_ = job_.layers.upper_floats();
  float* const weights_ = job_.first.as<float>();
  float* const velocities_ = weights_ + job_.first_floats();
  float* sums_;  // [kSteps][pitch]
  float* values_;
  float* errors_;
  float* upper_;
  int count_ = 0;  // The steps in this block.
};

template <bool kSharedScratch>
__global__ void __launch_bounds__(kThreads, 1) run_jobs(const MlpJobs batch) {
  extern __shared__ float4 shared_scratch[];
  __shared__ Tiles tiles;
  float* scratch = kSharedScratch ? reinterpret_cast<float*>(shared_scratch)
                                  : batch.scratch + (std::size_t{blockIdx.x} * gridDim.y + blockIdx.y) *
                                                        batch.scratch_floats;
  const MlpJob& job = batch.jobs[blockIdx.x];
  if (job.layers.count == 2) {
    Descent<2>(job, batch.trains, scratch, tiles).run();
  } else {
    Descent<3>(job, batch.trains, scratch, tiles).run();
  }
}

}  // namespace

Kernel<MlpJobs> mlp_kernel(bool shared_scratch) {
  return {shared_scratch ? run_jobs<true> : run_jobs<false>};
}

}  // namespace mien::cuda
