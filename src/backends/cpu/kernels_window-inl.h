// Kernels that treat each channel alone: depthwise convolution, pooling, resizing. Part of kernels.cc.
//
// The 3x3 kernel keeps one vector of channels' nine weights in registers and walks along several rows at
// once. Each input is loaded once and added into the three columns of outputs that it touches. That needs 32
// registers. With 16, a few neighbouring pixels go through all their channels instead, which reads whole
// cache lines in order. The multiply-add units bound both.

constexpr int kDepthwiseRows = kHas32Registers ? Depthwise3x3::kMaxRows : 1;

/// The outputs whose right-hand taps are inside the input. At most one more follows.
template <int kStride>
HWY_INLINE int inner_width(const Depthwise3x3& job) {
  return std::min(job.width, kStride == 1 ? job.input_width - 1 : job.input_width / 2);
}

/// sums[r] += column `kColumn` of the kernel, times the input column at `at`, for each output row r.
template <int kRows, int kStride, int kColumn>
HWY_INLINE void add_column(const Vector (&weights)[9], const Vector* inputs, Vector (&sums)[kRows]) {
  MIEN_UNROLL for (int r = 0; r < kRows; ++r) {
    MIEN_UNROLL for (int tap = 0; tap < 3; ++tap) {
      sums[r] = hn::MulAdd(inputs[r * kStride + tap], weights[tap * 3 + kColumn], sums[r]);
    }
  }
}

template <int kCount>
HWY_INLINE void load_column(const float* const (&rows)[kCount], std::ptrdiff_t at, Vector (&column)[kCount]) {
  MIEN_UNROLL for (int i = 0; i < kCount; ++i) column[i] = load(rows[i] + at);
}

template <int kRows>
HWY_INLINE void finish_column(const Vector (&sums)[kRows], const float* slopes, Vector low, Vector high,
                              float* const (&rows)[kRows], std::ptrdiff_t at) {
  MIEN_UNROLL for (int r = 0; r < kRows; ++r) {
    store(clamp(slopes != nullptr ? prelu(sums[r], load(slopes)) : sums[r], low, high), rows[r] + at);
  }
}

template <int kRows, int kStride, bool kSlopes>
HWY_NOINLINE void depthwise_3x3_rows(const Depthwise3x3& job) {
  constexpr int kInputs = (kRows - 1) * kStride + 3;
  const float* inputs[kInputs];
  float* outputs[kRows];
  std::copy_n(job.inputs, kInputs, inputs);
  std::copy_n(job.outputs, kRows, outputs);
  const std::ptrdiff_t pitch = job.pitch;
  const Vector low = splat(job.finish.bounds.low);
  const Vector high = splat(job.finish.bounds.high);
  const int inner = inner_width<kStride>(job);

  for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) {
    Vector weights[9];
    MIEN_UNROLL for (int tap = 0; tap < 9; ++tap) weights[tap] = load(job.weights + tap * pitch + c);
    const float* slopes = kSlopes ? job.finish.slopes + c : nullptr;
    const Vector bias = load(job.finish.bias + c);
    Vector column[kInputs];
    Vector current[kRows];  // The sums of the output column under way, and of the one after it.
    Vector next[kRows];
    MIEN_UNROLL for (int r = 0; r < kRows; ++r) current[r] = next[r] = bias;
    std::ptrdiff_t from = c;
    std::ptrdiff_t to = c;
    if constexpr (kStride == 1) {
      load_column(inputs, from, column);
      add_column<kRows, kStride, 1>(weights, column, current);
      add_column<kRows, kStride, 0>(weights, column, next);
      from += pitch;
    }
    for (int x = 0; x < inner; ++x, from += pitch, to += pitch) {
      if constexpr (kStride == 2) {
        load_column(inputs, from, column);
        add_column<kRows, kStride, 1>(weights, column, current);
        from += pitch;
      }
      load_column(inputs, from, column);
      add_column<kRows, kStride, 2>(weights, column, current);
      finish_column(current, slopes, low, high, outputs, to);
      MIEN_UNROLL for (int r = 0; r < kRows; ++r) current[r] = std::exchange(next[r], bias);
      add_column<kRows, kStride, kStride == 1 ? 1 : 0>(weights, column, current);
      if constexpr (kStride == 1) add_column<kRows, kStride, 0>(weights, column, next);
    }
    if (inner == job.width) continue;
    if constexpr (kStride == 2) {
      load_column(inputs, from, column);
      add_column<kRows, kStride, 1>(weights, column, current);
    }
    finish_column(current, slopes, low, high, outputs, to);
  }
}

/// kPixels outputs from column `x`. Only a single pixel may have taps in the padding.
template <int kPixels, int kStride>
HWY_INLINE void depthwise_3x3_pixels(const Depthwise3x3& job, std::ptrdiff_t x) {
  const std::ptrdiff_t pitch = job.pitch;
  const std::ptrdiff_t left = x * kStride - 1;
  const float* const rows[3] = {job.inputs[0], job.inputs[1], job.inputs[2]};
  const float* const weights = job.weights;
  const Finish finish = job.finish;
  const int input_width = job.input_width;
  float* const out = job.outputs[0] + x * pitch;
  for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) {
    Vector sums[kPixels];
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p) sums[p] = load(finish.bias + c);
    MIEN_UNROLL for (int ky = 0; ky < 3; ++ky) {
      Vector taps[3];
      MIEN_UNROLL for (int kx = 0; kx < 3; ++kx) taps[kx] = load(weights + (ky * 3 + kx) * pitch + c);
      const float* from = rows[ky] + c;
      MIEN_UNROLL for (int i = 0; i < (kPixels - 1) * kStride + 3; ++i) {
        if (kPixels == 1 && (left + i < 0 || left + i >= input_width)) continue;
        const Vector value = load(from + (left + i) * pitch);
        MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
          const int kx = i - p * kStride;
          if (kx >= 0 && kx < 3) sums[p] = hn::MulAdd(value, taps[kx], sums[p]);
        }
      }
    }
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
      const Vector sum = finish.slopes != nullptr ? prelu(sums[p], load(finish.slopes + c)) : sums[p];
      store(clamp(sum, splat(finish.bounds.low), splat(finish.bounds.high)), out + p * pitch + c);
    }
  }
}

template <int kStride>
HWY_NOINLINE void depthwise_3x3_row(const Depthwise3x3& job) {
  constexpr int kPixels = 6;
  const int inner = inner_width<kStride>(job);
  depthwise_3x3_pixels<1, kStride>(job, 0);
  int x = 1;
  for (; x + kPixels <= inner; x += kPixels) depthwise_3x3_pixels<kPixels, kStride>(job, x);
  for (; x + 2 <= inner; x += 2) depthwise_3x3_pixels<2, kStride>(job, x);
  for (; x < job.width; ++x) depthwise_3x3_pixels<1, kStride>(job, x);
}

template <int kRows = kDepthwiseRows>
HWY_INLINE void depthwise_3x3_up_to(const Depthwise3x3& job) {
  if constexpr (kRows > 1) {
    if (job.rows < kRows) return depthwise_3x3_up_to<kRows - 1>(job);
  }
  if (job.finish.slopes != nullptr) {
    return job.stride == 1 ? depthwise_3x3_rows<kRows, 1, true>(job)
                           : depthwise_3x3_rows<kRows, 2, true>(job);
  }
  return job.stride == 1 ? depthwise_3x3_rows<kRows, 1, false>(job)
                         : depthwise_3x3_rows<kRows, 2, false>(job);
}

inline void depthwise_3x3(const Depthwise3x3& job) {
  if constexpr (kHas32Registers) return depthwise_3x3_up_to(job);
  return job.stride == 1 ? depthwise_3x3_row<1>(job) : depthwise_3x3_row<2>(job);
}

inline void depthwise(const WindowRow& row, const float* weights, const Finish& finish,
                      const float* residual) {
  const std::ptrdiff_t pitch = row.pitch;
  for (int x = 0; x < row.width; ++x) {
    float* out = row.out + x * pitch;
    for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) store(load(finish.bias + c), out + c);
    for (int ky = 0; ky < row.kernel_rows; ++ky) {
      for (int kx = 0; kx < row.columns.kernel && row.inputs[ky] != nullptr; ++kx) {
        const int from = row.columns.source(x, kx);
        if (from < 0 || from >= row.input_width) continue;
        const float* in = row.inputs[ky] + from * pitch;
        const float* tap = weights + (ky * row.columns.kernel + kx) * pitch;
        for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) {
          store(hn::MulAdd(load(in + c), load(tap + c), load(out + c)), out + c);
        }
      }
    }
    for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) {
      Vector sum = load(out + c);
      if (residual != nullptr) sum = hn::Add(sum, load(residual + x * pitch + c));
      if (finish.slopes != nullptr) sum = prelu(sum, load(finish.slopes + c));
      store(clamp(sum, splat(finish.bounds.low), splat(finish.bounds.high)), out + c);
    }
  }
}

template <bool kMax>
HWY_INLINE Vector merge(Vector a, Vector b) {
  return kMax ? hn::Max(a, b) : hn::Add(a, b);
}

template <bool kMax>
HWY_INLINE void pool_2x2(const WindowRow& row) {
  const std::ptrdiff_t pitch = row.pitch;
  const float* upper = row.inputs[0];
  const float* lower = row.inputs[1];
  float* const end = row.out + row.width * pitch;
  for (float* out = row.out; out != end; out += pitch, upper += 2 * pitch, lower += 2 * pitch) {
    for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) {
      store(merge<kMax>(merge<kMax>(load(upper + c), load(upper + pitch + c)),
                        merge<kMax>(load(lower + c), load(lower + pitch + c))),
            out + c);
    }
  }
}

template <bool kMax>
void pool(const WindowRow& row) {
  if (row.kernel_rows == 2 && row.inputs[0] != nullptr && row.inputs[1] != nullptr &&
      row.columns == graph::Slide{.kernel = 2, .stride = 2} && 2 * row.width <= row.input_width) {
    return pool_2x2<kMax>(row);
  }
  const std::ptrdiff_t pitch = row.pitch;
  for (int x = 0; x < row.width; ++x) {
    float* out = row.out + x * pitch;
    for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) store(splat(kMax ? -INFINITY : 0), out + c);
    for (int ky = 0; ky < row.kernel_rows; ++ky) {
      for (int kx = 0; kx < row.columns.kernel && row.inputs[ky] != nullptr; ++kx) {
        const int from = row.columns.source(x, kx);
        if (from < 0 || from >= row.input_width) continue;
        const float* in = row.inputs[ky] + from * pitch;
        for (std::ptrdiff_t c = 0; c < pitch; c += kLanes)
          store(merge<kMax>(load(out + c), load(in + c)), out + c);
      }
    }
  }
}

HWY_INLINE Vector blend(Vector first, Vector second, float weight) {
  return hn::MulAdd(hn::Sub(second, first), splat(weight), first);
}

inline void resize(const ResizeRow& row) {
  const std::ptrdiff_t pitch = row.pitch;
  for (int x = 0; x < row.width; ++x) {
    const graph::Blend column = row.columns[x];
    const std::ptrdiff_t first = column.first * pitch;
    const std::ptrdiff_t second = column.second * pitch;
    const bool nearest = column.weight == 0 && row.lower_weight == 0;
    for (std::ptrdiff_t c = 0; c < pitch; c += kLanes) {
      Vector value = load(row.upper + first + c);
      if (!nearest) {
        value = blend(blend(value, load(row.upper + second + c), column.weight),
                      blend(load(row.lower + first + c), load(row.lower + second + c), column.weight),
                      row.lower_weight);
      }
      if (row.residual != nullptr) value = hn::Add(value, load(row.residual + x * pitch + c));
      store(value, row.out + x * pitch + c);
    }
  }
}
