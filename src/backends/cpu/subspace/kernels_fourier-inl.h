// Fourier transforms of rows and columns. Part of subspace_kernels.cc.
//
// Each lane of a vector holds a line of its own, so the butterflies shuffle nothing. Lines are copied into
// scratch in bit-reversed order, which for rows takes a transposition, and transformed there by radix 4,
// depth first, so that most passes stay in the first-level cache. A small grid is compute-bound, and a large
// one is limited by the columns' strided copies. It differs from the reference by rounding.

/// One value of each line.
struct Phasors {
  Vector real;
  Vector imaginary;

  HWY_INLINE Phasors plus(const Phasors& other) const {
    return {hn::Add(real, other.real), hn::Add(imaginary, other.imaginary)};
  }
  HWY_INLINE Phasors minus(const Phasors& other) const {
    return {hn::Sub(real, other.real), hn::Sub(imaginary, other.imaginary)};
  }
  HWY_INLINE Phasors times(const std::complex<float>& root) const {
    const Vector cosine = splat(root.real());
    const Vector sine = splat(root.imag());
    return {hn::NegMulAdd(imaginary, sine, hn::Mul(real, cosine)),
            hn::MulAdd(real, sine, hn::Mul(imaginary, cosine))};
  }
};

HWY_INLINE Phasors load_phasors(const float* line, std::ptrdiff_t index) {
  return {load(line + 2 * index * kLanes), load(line + (2 * index + 1) * kLanes)};
}

HWY_INLINE void store_phasors(const Phasors& value, float* line, std::ptrdiff_t index) {
  store(value.real, line + 2 * index * kLanes);
  store(value.imaginary, line + (2 * index + 1) * kLanes);
}

/// The transform of four values, in place.
HWY_INLINE void butterfly(Phasors& a, Phasors& b, Phasors& c, Phasors& d) {
  const Phasors even_sum = a.plus(c);
  const Phasors even = a.minus(c);
  const Phasors odd_sum = b.plus(d);
  const Phasors odd = b.minus(d);
  a = even_sum.plus(odd_sum);
  b = {hn::Add(even.real, odd.imaginary), hn::Sub(even.imaginary, odd.real)};
  c = even_sum.minus(odd_sum);
  d = {hn::Sub(even.real, odd.imaginary), hn::Add(even.imaginary, odd.real)};
}

/// A radix-4 pass: combines each four transforms of length `quarter` into one. Bit reversal swaps the middle
/// two.
template <bool kTwiddles>
HWY_INLINE void join_quarters(const FourierPlan& plan, float* line, int length, int quarter) {
  const std::complex<float>* roots = plan.roots.data();
  const std::ptrdiff_t step = plan.length / (4 * quarter);
  for (int first = 0; first < length; first += 4 * quarter) {
    for (int k = 0; k < quarter; ++k) {
      const int at = first + k;
      Phasors a = load_phasors(line, at);
      Phasors b = load_phasors(line, at + 2 * quarter);
      Phasors c = load_phasors(line, at + quarter);
      Phasors d = load_phasors(line, at + 3 * quarter);
      if constexpr (kTwiddles) {
        b = b.times(roots[step * k]);
        c = c.times(roots[step * k * 2]);
        d = d.times(roots[step * k * 3]);
      }
      butterfly(a, b, c, d);
      store_phasors(a, line, at);
      store_phasors(b, line, at + quarter);
      store_phasors(c, line, at + 2 * quarter);
      store_phasors(d, line, at + 3 * quarter);
    }
  }
}

inline void transform_line(const FourierPlan& plan, float* line, int length) {
  constexpr int kCachedLength = 2048 / kLanes;  // 16 KiB
  int done = 4;
  if (length > kCachedLength) {
    done = length / 4;
    for (std::ptrdiff_t at = 0; at < length; at += done) transform_line(plan, line + 2 * at * kLanes, done);
  } else if (std::countr_zero(static_cast<unsigned>(length)) % 2 == 0) {
    join_quarters<false>(plan, line, length, 1);
  } else {
    done = 2;
    for (int at = 0; at < length; at += 2) {
      const Phasors a = load_phasors(line, at);
      const Phasors b = load_phasors(line, at + 1);
      store_phasors(a.plus(b), line, at);
      store_phasors(a.minus(b), line, at + 1);
    }
  }
  for (; done < length; done *= 4) join_quarters<true>(plan, line, length, done);
}

/// Copies a square of floats, transposed: vector i is read at `from(i)`, and written at `to(i)`.
template <typename From, typename To>
HWY_INLINE void transpose_square(const From& from, const To& to) {
  Vector square[kLanes];
  MIEN_UNROLL for (int i = 0; i < kLanes; ++i) square[i] = load(from(i));
#if HWY_TARGET != HWY_SCALAR
  constexpr int kRounds = std::countr_zero(unsigned{kLanes});
  MIEN_UNROLL for (int round = 0; round < kRounds; ++round) {
    Vector dealt[kLanes];
    MIEN_UNROLL for (int i = 0; i < kLanes; i += 2) {
      dealt[i / 2] = hn::ConcatEven(Floats(), square[i + 1], square[i]);
      dealt[(kLanes + i) / 2] = hn::ConcatOdd(Floats(), square[i + 1], square[i]);
    }
    MIEN_UNROLL for (int i = 0; i < kLanes; ++i) square[i] = dealt[i];
  }
#endif
  MIEN_UNROLL for (int i = 0; i < kLanes; ++i) store(square[i], to(i));
}

inline void transform_rows(const FourierPlan& plan, float* first, float* scratch) {
  const std::ptrdiff_t pitch = std::ptrdiff_t{2} * plan.length;
  const int* places = plan.places.data();
  for (std::size_t x = 0; x < static_cast<std::size_t>(pitch); x += kLanes) {
    transpose_square([&](int row) { return first + row * pitch + x; },
                     [&](int i) { return scratch + (2 * places[(x + i) / 2] + (x + i) % 2) * kLanes; });
  }
  transform_line(plan, scratch, plan.length);
  for (std::ptrdiff_t x = 0; x < pitch; x += kLanes) {
    transpose_square([&](int i) { return scratch + (x + i) * kLanes; },
                     [&](int row) { return first + row * pitch + x; });
  }
}

inline void transform_columns(const FourierPlan& plan, float* first, int width, float* scratch) {
  const std::ptrdiff_t pitch = std::ptrdiff_t{2} * width;
  const int length = plan.length;
  const int* places = plan.places.data();
  for (int y = 0; y < length; ++y) {
    Phasors value = {zero(), zero()};
    hn::LoadInterleaved2(Floats(), first + y * pitch, value.real, value.imaginary);
    store_phasors(value, scratch, places[y]);
  }
  transform_line(plan, scratch, length);
  for (int y = 0; y < length; ++y) {
    const Phasors value = load_phasors(scratch, y);
    hn::StoreInterleaved2(value.real, value.imaginary, Floats(), first + y * pitch);
  }
}
