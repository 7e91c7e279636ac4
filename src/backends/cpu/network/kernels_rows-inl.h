// Arithmetic on long rows of any length. Part of subspace_kernels.cc.

HWY_INLINE float total(Vector sums) { return hn::GetLane(hn::SumOfLanes(Floats(), sums)); }

inline void minmax_normalise_row(float* row, int count) {
  const int whole = count / kLanes * kLanes;
  Vector lows = splat(row[0]);
  Vector highs = lows;
  for (int i = 0; i < whole; i += kLanes) {
    lows = hn::Min(lows, load(row + i));
    highs = hn::Max(highs, load(row + i));
  }
  float low = hn::GetLane(hn::MinOfLanes(Floats(), lows));
  float high = hn::GetLane(hn::MaxOfLanes(Floats(), highs));
  for (int i = whole; i < count; ++i) {
    low = std::min(low, row[i]);
    high = std::max(high, row[i]);
  }
  const float gain = high > low ? 1 / (high - low) : 0;
  for (int i = 0; i < whole; i += kLanes)
    store(hn::Mul(hn::Sub(load(row + i), splat(low)), splat(gain)), row + i);
  for (int i = whole; i < count; ++i) row[i] = (row[i] - low) * gain;
}

inline void scale_row(float* row, int count, float gain) {
  const int whole = count / kLanes * kLanes;
  for (int i = 0; i < whole; i += kLanes) store(hn::Mul(load(row + i), splat(gain)), row + i);
  for (int i = whole; i < count; ++i) row[i] *= gain;
}

inline void add_row(const float* row, int count, float weight, float* sums) {
  const int whole = count / kLanes * kLanes;
  for (int i = 0; i < whole; i += kLanes)
    store(hn::MulAdd(load(row + i), splat(weight), load(sums + i)), sums + i);
  for (int i = whole; i < count; ++i) sums[i] += row[i] * weight;
}

template <compute::Metric kMetric>
void compare_rows(const float* rows, int count, std::size_t dimensions, const float* query,
                  float* similarities) {
  constexpr bool kSquared = kMetric == compute::Metric::kL2;
  const std::size_t whole = dimensions / kLanes * kLanes;
  for (int r = 0; r < count; ++r, rows += dimensions) {
    Vector sums = zero();
    for (std::size_t d = 0; d < whole; d += kLanes) {
      const Vector gap = hn::Sub(load(rows + d), load(query + d));
      sums = kSquared ? hn::MulAdd(gap, gap, sums) : hn::Add(sums, hn::Abs(gap));
    }
    float sum = total(sums);
    for (std::size_t d = whole; d < dimensions; ++d) {
      const float gap = std::abs(rows[d] - query[d]);
      sum += kSquared ? gap * gap : gap;
    }
    similarities[r] = 1 - (kSquared ? std::sqrt(sum) : sum);
  }
}

// Dot products. Both operands are read in place, along their rows, so nothing is packed or transposed. A tile
// of sums stays in registers for a block of the depth, short enough that the left rows stay in the
// first-level cache and the right rows in the second. It is compute-bound. A sum's terms are added in the
// same order in every tile, so a row's result does not depend on its batch.

template <int kLeft, int kRight>
HWY_INLINE void add_dot_tile(const Dots& job, std::ptrdiff_t left, std::ptrdiff_t right, int begin, int end) {
  const float* a = job.left + left * job.left_pitch;
  const float* b = job.right + right * job.depth;
  const std::ptrdiff_t a_pitch = job.left_pitch;
  const std::ptrdiff_t b_pitch = job.depth;
  Vector sums[kLeft][kRight];
  MIEN_UNROLL for (int i = 0; i < kLeft; ++i) {
    MIEN_UNROLL for (int j = 0; j < kRight; ++j) sums[i][j] = zero();
  }
  for (std::ptrdiff_t d = begin; d < end; d += kLanes) {
    Vector columns[kRight];
    MIEN_UNROLL for (int j = 0; j < kRight; ++j) columns[j] = load(b + j * b_pitch + d);
    MIEN_UNROLL for (int i = 0; i < kLeft; ++i) {
      const Vector row = load(a + i * a_pitch + d);
      MIEN_UNROLL for (int j = 0; j < kRight; ++j) sums[i][j] = hn::MulAdd(row, columns[j], sums[i][j]);
    }
  }
  float* out = job.out + left * job.out_pitch + right;
  MIEN_UNROLL for (int i = 0; i < kLeft; ++i) {
    MIEN_UNROLL for (int j = 0; j < kRight; ++j) out[i * job.out_pitch + j] += total(sums[i][j]);
  }
}

template <int kLeft>
HWY_NOINLINE void add_dot_tiles(const Dots& job, int left, int begin, int end) {
  constexpr int kRight = kHas32Registers ? 4 : 3;
  int right = 0;
  for (; right + kRight <= job.right_count; right += kRight)
    add_dot_tile<kLeft, kRight>(job, left, right, begin, end);
  for (; right < job.right_count; ++right) add_dot_tile<kLeft, 1>(job, left, right, begin, end);
}

inline void dots(const Dots& job) {
  constexpr int kLeft = 4;
  constexpr int kStretch = 1280;
  const int whole = job.depth / kLanes * kLanes;
  for (std::ptrdiff_t i = 0; i < job.left_count; ++i) {
    for (std::ptrdiff_t j = 0; j < job.right_count; ++j) {
      float sum = 0;
      for (int d = whole; d < job.depth; ++d)
        sum += job.left[i * job.left_pitch + d] * job.right[j * job.depth + d];
      job.out[i * job.out_pitch + j] = sum;
    }
  }
  for (int begin = 0; begin < whole; begin += kStretch) {
    const int end = std::min(begin + kStretch, whole);
    int left = 0;
    for (; left + kLeft <= job.left_count; left += kLeft) add_dot_tiles<kLeft>(job, left, begin, end);
    for (; left < job.left_count; ++left) add_dot_tiles<1>(job, left, begin, end);
  }
}
