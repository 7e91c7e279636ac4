// Matrix products. Part of kernels.cc.
//
// A convolution is an implicit GEMM: the product of its input windows (im2col) and its weights, with the
// windows read in place. A tile of pixels by output channels stays in registers for the whole depth, taking
// one broadcast for each pixel and one load for each vector of weights, so it is compute-bound. Every output
// adds its terms in the order of the reference, however the pixels are cut into tiles.

constexpr int kPanelVectors = kHas32Registers ? 4 : 2;

/// Adds the residual to a tile of sums, applies the activation, and stores it.
template <int kPixels, int kVectors>
HWY_INLINE void finish_tile(Vector (&sums)[kPixels][kVectors], const Panel& panel, std::ptrdiff_t first) {
  const std::ptrdiff_t pitch = panel.pitch;
  if (const float* residual = panel.residual) {
    residual += first * pitch;
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p, residual = opaque(residual + pitch)) {
      MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
        sums[p][v] = hn::Add(sums[p][v], load(residual + v * kLanes));
      }
    }
  }
  activate(sums, panel.epilogue, 0, kLanes);
  float* out = panel.out + first * pitch;
  MIEN_UNROLL for (int p = 0; p < kPixels; ++p, out = opaque(out + pitch)) {
    MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) store(sums[p][v], out + v * kLanes);
  }
}

/// kStep is the windows' step, or 0 if it is known only at run time.
template <int kPixels, int kVectors, int kStep = 0>
HWY_INLINE void multiply_tile(const Multiply& job, std::ptrdiff_t first) {
  Vector sums[kPixels][kVectors];
  MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
    const Vector bias = load(job.panel.epilogue.bias + v * kLanes);
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][v] = bias;
  }

  const float* weights = job.weights;
  const std::ptrdiff_t step = kStep == 0 ? job.windows.step : kStep;
  int segment = 0;
  do {
    const float* window = job.windows.segments[segment] + first * step;
    const float* const end = window + job.windows.depth;
    do {
      Vector row[kVectors];
      MIEN_UNROLL for (int v = 0; v < kVectors; ++v, weights += kLanes) row[v] = load(weights);
      MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
        const Vector value = splat(window[p * step]);
        MIEN_UNROLL for (int v = 0; v < kVectors; ++v) sums[p][v] = hn::MulAdd(value, row[v], sums[p][v]);
      }
      if constexpr (kStep != 0) window = opaque(window);
    } while (++window != end);
  } while (++segment != job.windows.segment_count);
  finish_tile(sums, job.panel, first);
}

/// In kernels_integer-inl.h.
template <int kPixels, int kVectors>
HWY_INLINE void multiply_tile(const IntegerMultiply& job, std::ptrdiff_t first);

/// Covers the pixels from `first` on with tiles of kPixels, and hands the rest to smaller tiles.
template <int kPixels, int kVectors, typename Job>
HWY_NOINLINE void multiply_from(const Job& job, int first) {
  // A tile of few pixels stalls on the latency of its own sums, so the last two tiles split their pixels more
  // evenly.
  const auto fits_well = [](int spare, int least) { return spare == 0 || spare >= least; };
  while (fits_well(job.panel.pixels - first - kPixels, kPixels / 2)) {
    multiply_tile<kPixels, kVectors>(job, first);
    first += kPixels;
  }
  if constexpr (kPixels > 1) {
    if (first < job.panel.pixels) multiply_from<kPixels - 1, kVectors>(job, first);
  }
}

template <int kVectors = kPanelVectors, typename Job>
HWY_INLINE void multiply_panel(const Job& job, int first = 0) {
  // A panel is whole groups of channels.
  constexpr int kFewer = kVectors - std::max(1, graph::kChannelGroup / kLanes);
  if constexpr (kFewer > 0) {
    if (job.panel.width < kVectors * kLanes) return multiply_panel<kFewer>(job, first);
  }
  multiply_from<kVectors == 1 ? 8 : 6, kVectors>(job, first);
}

/// For a panel that is one vector wide. It needs a load for each product, and many pixels to hide the
/// latency. A constant step makes their addresses free. Returns the number of pixels computed.
template <int kStep>
HWY_NOINLINE int multiply_narrow(const Multiply& job) {
  constexpr int kPixels = 14;
  int first = 0;
  for (; first + kPixels <= job.panel.pixels; first += kPixels) multiply_tile<kPixels, 1, kStep>(job, first);
  return first;
}

inline void multiply(const Multiply& job) {
  int first = 0;
  if constexpr (kLanes == graph::kChannelGroup) {
    constexpr int kEveryOtherRgbPixel = 6;
    if (job.panel.width == kLanes && job.windows.step == kLanes) first = multiply_narrow<kLanes>(job);
    if (job.panel.width == kLanes && job.windows.step == kEveryOtherRgbPixel)
      first = multiply_narrow<kEveryOtherRgbPixel>(job);
  }
  if (first < job.panel.pixels) multiply_panel(job, first);
}

inline void dot_rows(const float* rows, int count, std::size_t dimensions, const float* query, float* dots) {
  const std::size_t whole = dimensions / kLanes * kLanes;
  for (int r = 0; r < count; ++r, rows += dimensions) {
    Vector sum = zero();
    for (std::size_t d = 0; d < whole; d += kLanes) sum = hn::MulAdd(load(rows + d), load(query + d), sum);
    dots[r] = hn::GetLane(hn::SumOfLanes(Floats(), sum));
    for (std::size_t d = whole; d < dimensions; ++d) dots[r] += rows[d] * query[d];
  }
}
