// Online backpropagation, a block of steps at a time. Part of perceptron.cc.
//
// One matrix product gives the first layer's sums for a whole block, from the weights at the block's start.
// Each step then corrects the later steps' sums by its error terms times the two examples' dot product, and
// the weights are updated once, at the block's end. To allow that, the stored weights already include all the
// future effect of momentum, so a step changes them only once. The part of that effect which has not happened
// yet is subtracted from the sums, until it is below rounding error. This is the reference's arithmetic in
// another order. It is compute-bound, whereas step-by-step training is cache-bound.

constexpr int kBlock = 48;

/// out[row][all] = kept * out[row][all] + the sum over k of left[row * row_step + k * depth_step] *
/// right[k][all]
struct Product {
  const float* left;
  std::ptrdiff_t row_step;
  std::ptrdiff_t depth_step;
  const float* right;
  float* out;
  std::ptrdiff_t pitch;
  int rows;
  int depth;
  float kept = 1;
};

template <int kRows, int kVectors>
HWY_INLINE void add_tile(const Product& job, std::ptrdiff_t row, std::ptrdiff_t column) {
  const std::ptrdiff_t row_step = job.row_step;
  const float* left = job.left + row * row_step;
  const float* right = job.right + column;
  float* out = job.out + row * job.pitch + column;
  Vector sums[kRows][kVectors];
  MIEN_UNROLL for (int r = 0; r < kRows; ++r) {
    MIEN_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = zero();
  }
  for (int k = job.depth; k > 0; --k, left += job.depth_step, right += job.pitch) {
    Vector line[kVectors];
    MIEN_UNROLL for (int v = 0; v < kVectors; ++v) line[v] = load(right + v * kLanes);
    MIEN_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vector value = splat(left[r * row_step]);
      MIEN_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(value, line[v], sums[r][v]);
    }
  }
  MIEN_UNROLL for (int r = 0; r < kRows; ++r, out += job.pitch) {
    MIEN_UNROLL for (int v = 0; v < kVectors; ++v)
        store(hn::MulAdd(load(out + v * kLanes), splat(job.kept), sums[r][v]), out + v * kLanes);
  }
}

template <int kRows>
HWY_NOINLINE void add_tiles(const Product& job, int row) {
  for (; row + kRows <= job.rows; row += kRows) {
    int column = 0;
    for (; column + 2 * kLanes <= job.pitch; column += 2 * kLanes) add_tile<kRows, 2>(job, row, column);
    if (column < job.pitch) add_tile<kRows, 1>(job, row, column);
  }
  if constexpr (kRows > 1) add_tiles<kRows / 2>(job, row);
}

inline void add_product(Product job) {
  constexpr int kStretch = 512;  // Of the depth at a time, so that the right-hand rows stay in the L2 cache.
  int left = job.depth;
  do {
    job.depth = std::min(left, kStretch);
    add_tiles<6>(job, 0);
    job.left += job.depth * job.depth_step;
    job.right += job.depth * job.pitch;
    job.kept = 1;
    left -= job.depth;
  } while (left > 0);
}

/// target = kept * target + gain * source, over whole vectors.
HWY_INLINE void mix(float* target, float kept, const float* source, float gain, std::size_t count) {
  for (std::size_t i = 0; i < count; i += kLanes)
    store(hn::MulAdd(load(source + i), splat(gain), hn::Mul(load(target + i), splat(kept))), target + i);
}

class Descent {
 public:
  Descent(const compute::MlpJob& job, compute::MlpMode mode, const SubspaceKernels& kernels,
          AlignedFloats& room)
      : job_(job), layers_(job.layers), trains_(mode == compute::MlpMode::kTrain), kernels_(kernels) {
    const std::size_t block = std::size_t{kBlock} * pitch_;
    const std::size_t units = layers_.start(layers_.count);
    sums_ = room.reserve(2 * block + 2 * units + std::size_t{kBlock} * job.width);
    spare_ = sums_ + block;
    values_ = spare_ + block;
    errors_ = values_ + units;
    inputs_ = errors_ + units;
    std::fill(sums_, inputs_, 0.F);
    powers_[0] = 1;
    for (int i = 1; i <= kBlock; ++i) powers_[i] = powers_[i - 1] * momentum_;
  }

  void run(int begin, int end) {
    if (trains_) mix(weights_, 1, velocities_, job_.rule.momentum_tail(), job_.first_floats());
    for (int first = begin; first < end; first += kBlock) {
      const int count = std::min(kBlock, end - first);
      start_block(first, count);
      for (int t = 0; t < count; ++t) {
        forward(sums_of(t), first + t);
        if (!trains_) continue;
        backward(job_.labels.as<int>()[order_[first + t]]);
        correct_later_sums(first, t, count);
      }
      if (trains_) end_block(first, count);
    }
    if (trains_) mix(weights_, 1, velocities_, -job_.rule.momentum_tail(), job_.first_floats());
  }

 private:
  /// A step's sums. Once the step is done, they hold its gradient step for the first layer's velocities.
  float* sums_of(std::ptrdiff_t t) const { return sums_ + t * pitch_; }

  void start_block(int first, int count) {
    const int width = job_.width;
    std::fill_n(sums_, count * pitch_, 0.F);
    for (int t = 0; t < count; ++t) {
      const float* example = job_.example_at(first + t);
      std::copy_n(example + job_.first_column, width, inputs_ + std::ptrdiff_t{t} * width);
      if (job_.is_dual()) std::copy_n(example, layers_.units[0], sums_of(t));
    }
    add_product({inputs_, width, 1, weights_, sums_, pitch_, count, width});
    if (!trains_) return;
    const int early = std::min(count, decay_steps_);
    add_product({inputs_, width, 1, velocities_, spare_, pitch_, early, width, 0});
    for (int t = 0; t < early; ++t)
      mix(sums_of(t), 1, spare_ + t * pitch_, -powers_[t] * job_.rule.momentum_tail(), pitch_);
    if (!job_.is_dual()) kernels_.dots({inputs_, count, width, inputs_, count, width, dots_, kBlock});
  }

  void forward(const float* first_sums, std::size_t step) {
    for (int layer = 0; layer < layers_.count; ++layer) {
      float* values = values_ + layers_.start(layer);
      const float* sums = layer == 0 ? first_sums : values;
      for (int unit = 0; layer > 0 && unit < layers_.units[layer]; ++unit) {
        const float* weights = weights_of(layer, unit);
        const float* inputs = values_ + layers_.start(layer - 1);
        Vector sum = zero();
        for (int i = 0, n = layers_.pitch(layer - 1); i < n; i += kLanes)
          sum = hn::MulAdd(load(weights + i), load(inputs + i), sum);
        values[unit] = hn::GetLane(hn::SumOfLanes(Floats(), sum));
      }
      const float* biases = upper_ + layers_.start(layer);
      for (int i = 0; i < layers_.units[layer]; i += kLanes) {
        const Vector sum = clamp(hn::Add(load(sums + i), load(biases + i)), splat(-80), splat(80));
        const Vector value = hn::Div(splat(1), hn::Add(splat(1), hn::Exp(Floats(), hn::Neg(sum))));
        store(hn::IfThenElseZero(hn::FirstN(Floats(), layers_.units[layer] - i), value), values + i);
      }
    }
    if (job_.outputs.block == nullptr) return;
    std::copy_n(values_ + layers_.start(layers_.count - 1), layers_.outputs(),
                job_.outputs.as<float>() + step * layers_.outputs());
  }

  /// Finds the error terms, and updates all but the first layer's weights.
  void backward(int label) {
    const int last = layers_.start(layers_.count - 1);
    for (int unit = 0; unit < layers_.outputs(); ++unit) {
      const float value = values_[last + unit];
      errors_[last + unit] = compute::error_term(value, compute::target_of(unit, label) - value);
    }
    for (int layer = layers_.count - 1; layer > 0; --layer) {
      const float* errors = errors_ + layers_.start(layer);
      const int before = layers_.start(layer - 1);
      const int pitch = layers_.pitch(layer - 1);
      for (int i = 0; i < pitch; i += kLanes) {
        const Vector value = load(values_ + before + i);
        const Vector rated = hn::Mul(value, splat(job_.rule.rate));
        Vector shortfall = zero();
        float* weights = weights_of(layer, 0) + i;
        for (int unit = 0, n = layers_.units[layer]; unit < n; ++unit, weights += pitch) {
          shortfall = hn::MulAdd(load(weights), splat(errors[unit]), shortfall);
          adjust(weights, hn::Mul(rated, splat(errors[unit])));
        }
        store(hn::Mul(hn::NegMulAdd(value, value, value), shortfall), errors_ + before + i);
      }
    }
    for (int i = 0, n = layers_.start(layers_.count); i < n; i += kLanes)
      adjust(upper_ + i, hn::Mul(load(errors_ + i), splat(job_.rule.rate)));
  }

  /// Corrects the sums of the block's later steps for the weight update of step `t`.
  void correct_later_sums(int first, int t, int count) {
    mix(sums_of(t), 0, errors_, job_.rule.first_rate, pitch_);
    const float* products = inputs_ + std::ptrdiff_t{t} * job_.width;
    float arrived = 0;
    for (int later = t + 1; later < count; ++later) {
      arrived += powers_[later - t - 1];
      const float dot = job_.is_dual() ? products[order_[first + later]] : dots_[t * kBlock + later];
      mix(sums_of(later), 1, sums_of(t), dot * arrived, pitch_);
    }
  }

  void end_block(int first, int count) {
    const int early = std::max(count - decay_steps_, 0);  // These steps' velocities have decayed to zero.
    const float whole = 1 / (1 - momentum_);
    if (job_.is_dual()) {
      mix(velocities_, powers_[count], velocities_, 0, job_.first_floats());
      for (int t = 0; t < count; ++t) {
        const std::ptrdiff_t row = order_[first + t] * pitch_;
        mix(weights_ + row, 1, sums_of(t), whole, pitch_);
        mix(velocities_ + row, 1, sums_of(t), powers_[count - 1 - t], pitch_);
      }
      return;
    }
    const std::ptrdiff_t width = job_.width;
    mix(spare_, 0, sums_, whole, count * pitch_);
    add_product({inputs_, 1, width, spare_, weights_, pitch_, job_.width, count});
    for (int t = early; t < count; ++t)
      mix(spare_ + t * pitch_, 0, sums_of(t), powers_[count - 1 - t], pitch_);
    add_product({inputs_ + early * width, 1, width, spare_ + early * pitch_, velocities_, pitch_, job_.width,
                 count - early, powers_[count]});
  }

  float* weights_of(int layer, std::ptrdiff_t unit) const {
    return upper_ + layers_.weights_start(layer) + unit * layers_.pitch(layer - 1);
  }

  HWY_INLINE void adjust(float* weights, Vector gradient_step) const {
    const Vector velocity = hn::MulAdd(load(weights + upper_floats_), splat(momentum_), gradient_step);
    store(velocity, weights + upper_floats_);
    store(hn::Add(load(weights), velocity), weights);
  }

  const compute::MlpJob& job_;
  const compute::Layers layers_;
  const bool trains_;
  const SubspaceKernels& kernels_;
  const std::ptrdiff_t pitch_ = layers_.pitch(0);
  const std::ptrdiff_t upper_floats_ = layers_.upper_floats();
  const float momentum_ = job_.rule.momentum;
  const int decay_steps_ = std::max(job_.rule.decay_steps(), 1);
  const int* const order_ = job_.order.as<int>();
  float* const weights_ = job_.first.as<float>();
  float* const velocities_ = weights_ + job_.first_floats();
  float* const upper_ = job_.upper.as<float>();
  float* sums_;    // [kBlock][pitch]
  float* spare_;   // [kBlock][pitch]
  float* values_;  // The activations of all layers.
  float* errors_;  // The error terms of all layers.
  float* inputs_;  // [kBlock][width]
  float dots_[kBlock * kBlock] = {};
  float powers_[kBlock + 1] = {};  // Powers of the momentum.
};

inline void run_job(const compute::MlpJob& job, compute::MlpMode mode, int begin, int end,
                    const SubspaceKernels& kernels, AlignedFloats& room) {
  Descent(job, mode, kernels, room).run(begin, end);
}
