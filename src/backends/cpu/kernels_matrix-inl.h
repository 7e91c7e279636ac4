// Matrix products. Part of kernels.cc.
//
// A convolution is the product of its unrolled windows and its weights, with the unrolling left implicit: the
// windows are read where they lie. A tile of pixels by output channels stays in registers for the whole
// depth, taking one broadcast for each pixel and one load for each vector of weights, so the multiply-add
// units bound it. Every output adds its terms in the order of the reference, however the pixels are cut into
// tiles.

constexpr int kPanelVectors = kHas32Registers ? 4 : 2;

template <int kPixels, int kVectors>
HWY_INLINE void multiply_tile(const Multiply& job, std::ptrdiff_t first) {
  Vector sums[kPixels][kVectors];
  MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
    const Vector bias = load(job.finish.bias + v * kLanes);
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][v] = bias;
  }

  const float* weights = job.weights;
  const std::ptrdiff_t step = job.step;
  int segment = 0;
  do {
    const float* window = job.segments[segment] + first * step;
    const float* const end = window + job.depth;
    do {
      Vector row[kVectors];
      MIEN_UNROLL for (int v = 0; v < kVectors; ++v, weights += kLanes) row[v] = load(weights);
      MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
        const Vector value = splat(window[p * step]);
        MIEN_UNROLL for (int v = 0; v < kVectors; ++v) sums[p][v] = hn::MulAdd(value, row[v], sums[p][v]);
      }
    } while (++window != end);
  } while (++segment != job.segment_count);

  const std::ptrdiff_t pitch = job.pitch;
  if (const float* residual = job.residual) {
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
      MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
        sums[p][v] = hn::Add(sums[p][v], load(residual + (first + p) * pitch + v * kLanes));
      }
    }
  }
  if (const float* slopes = job.finish.slopes) {
    MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
      MIEN_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][v] = prelu(sums[p][v], load(slopes + v * kLanes));
    }
  }
  if (job.finish.bounds.low != -INFINITY || job.finish.bounds.high != INFINITY) {
    const Vector low = splat(job.finish.bounds.low);
    const Vector high = splat(job.finish.bounds.high);
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
      MIEN_UNROLL for (int v = 0; v < kVectors; ++v) sums[p][v] = clamp(sums[p][v], low, high);
    }
  }
  float* out = job.out + first * pitch;
  MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
    MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) store(sums[p][v], out + p * pitch + v * kLanes);
  }
}

/// Covers the pixels from `first` on with tiles of kPixels, and hands the rest to smaller tiles.
template <int kPixels, int kVectors>
HWY_NOINLINE void multiply_from(const Multiply& job, int first) {
  // A tile of a few pixels waits on its own sums, so the last two tiles share their pixels more evenly.
  const auto fits_well = [](int spare, int least) { return spare == 0 || spare >= least; };
  while (fits_well(job.pixels - first - kPixels, kPixels / 2)) {
    multiply_tile<kPixels, kVectors>(job, first);
    first += kPixels;
  }
  if constexpr (kPixels > 1) {
    if (first < job.pixels) multiply_from<kPixels - 1, kVectors>(job, first);
  }
}

template <int kVectors = kPanelVectors>
HWY_INLINE void multiply_panel(const Multiply& job) {
  if constexpr (kVectors > 1) {
    if (job.width < kVectors * kLanes) return multiply_panel<kVectors - 1>(job);
  }
  multiply_from<kVectors == 1 ? 8 : 6, kVectors>(job, 0);
}

inline void multiply(const Multiply& job) { multiply_panel(job); }

inline void dot_rows(const float* rows, int count, std::size_t dimensions, const float* query, float* dots) {
  const std::size_t whole = dimensions / kLanes * kLanes;
  for (int r = 0; r < count; ++r, rows += dimensions) {
    Vector sum = zero();
    for (std::size_t d = 0; d < whole; d += kLanes) sum = hn::MulAdd(load(rows + d), load(query + d), sum);
    dots[r] = hn::GetLane(hn::SumOfLanes(Floats(), sum));
    for (std::size_t d = whole; d < dimensions; ++d) dots[r] += rows[d] * query[d];
  }
}
