// Matrix products in 16-bit integers. Part of kernels.cc, for AVX2 and AVX-512.
//
// Each pixel's window is scaled to one Euclidean length and rounded, as each output's weights were. No value
// can then saturate and no sum overflow, whatever the input, and a product is off by about
// sqrt(depth) / 100,000 of the two lengths multiplied. The sums are exact and a window's scale is its own, so
// the result does not depend on how pixels are cut into tiles. The tiles are those of the float product, and
// the multipliers bound them: VNNI does twice the products of float32 in a cycle, AVX2 one and a half times.

using Sums = hn::RebindToSigned<Floats>;
using Codes = hn::Repartition<std::int16_t, Floats>;

/// Adds the two products of each lane. Highway lacks the instruction, and around its intrinsic GCC copies
/// every sum to another register and back.
HWY_INLINE void add_products(hn::Vec<Sums>& sum, hn::Vec<Sums> a, hn::Vec<Sums> b) {
  auto raw = sum.raw;
#if HWY_TARGET == HWY_AVX3
  asm("vpdpwssd %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
#else
  decltype(raw) products;
  asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+x"(raw), "=&x"(products) : "x"(a.raw), "x"(b.raw));
#endif
  sum.raw = raw;
}

HWY_INLINE std::uint64_t bits_of(hn::Mask<Floats> mask) {
#if HWY_TARGET == HWY_AVX3
  return mask.raw;
#else
  return static_cast<unsigned>(_mm256_movemask_ps(mask.raw));
#endif
}

HWY_INLINE hn::Vec<Sums> load_pairs(const CodePair* from) {
  return hn::BitCast(Sums(), hn::LoadU(Codes(), from->codes));
}

template <typename T>
HWY_INLINE hn::Vec<Sums> splat_four_bytes(const T* from) {
  std::int32_t bits = 0;
  hwy::CopyBytes<sizeof bits>(from, &bits);
  return hn::Set(Sums(), bits);
}

template <int kPixels, int kVectors>
HWY_INLINE void multiply_tile(const IntegerMultiply& job, std::ptrdiff_t first) {
  hn::Vec<Sums> exact[kPixels][kVectors];
  MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
    MIEN_UNROLL for (int v = 0; v < kVectors; ++v) exact[p][v] = hn::Zero(Sums());
  }
  const std::ptrdiff_t pitch = job.windows.pitch;
  const CodePair* weights = job.weights;
  const CodePair* window = job.windows.pairs + first * pitch;
  const CodePair* const end = window + job.pairs;
  do {
    hn::Vec<Sums> row[kVectors];
    MIEN_UNROLL for (int v = 0; v < kVectors; ++v, weights += kLanes) row[v] = load_pairs(weights);
    MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
      const hn::Vec<Sums> pair = splat_four_bytes(window + p * pitch);
      MIEN_UNROLL for (int v = 0; v < kVectors; ++v) add_products(exact[p][v], pair, row[v]);
    }
  } while (++window != end);

  Vector sums[kPixels][kVectors];
  const float* const weight_units = opaque(job.weight_units);
  const float* const bias = opaque(job.panel.finish.bias);
  MIEN_UNROLL for (int p = 0; p < kPixels; ++p) {
    const Vector unit = splat(job.windows.units[first + p]);
    MIEN_UNROLL for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
      const Vector sum = hn::Mul(hn::ConvertTo(Floats(), exact[p][v]), load(weight_units + v * kLanes));
      sums[p][v] = hn::MulAdd(sum, unit, load(bias + v * kLanes));
    }
  }
  finish_tile(sums, job.panel, first);
}

/// Lane by lane, the sum of the squares of a window.
template <bool kPlain>
HWY_INLINE Vector square_window(const Windows& from, std::ptrdiff_t pixel) {
  Vector even = zero();
  Vector odd = zero();
  for (int segment = 0; segment < (kPlain ? 1 : from.segment_count); ++segment) {
    const float* values = from.segments[segment] + pixel * from.step;
    std::ptrdiff_t left = from.depth;
    for (; left >= 2 * kLanes; left -= 2 * kLanes, values += 2 * kLanes) {
      even = hn::MulAdd(load(values), load(values), even);
      odd = hn::MulAdd(load(values + kLanes), load(values + kLanes), odd);
    }
    for (; !kPlain && left > 0; left -= kLanes, values += kLanes) {
      const Vector value =
          hn::IfThenElseZero(hn::FirstN(Floats(), std::min<std::ptrdiff_t>(left, kLanes)), load(values));
      even = hn::MulAdd(value, value, even);
    }
  }
  return hn::Add(even, odd);
}

/// Lane i of the result is the sum of the lanes of vectors[i], added in the same order for every i.
template <int kCount = kLanes>
HWY_INLINE Vector sum_each(const Vector* vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    const Vector low = sum_each<kCount / 2>(vectors);
    const Vector high = sum_each<kCount / 2>(vectors + kCount / 2);
    return hn::Add(hn::ConcatEven(Floats(), high, low), hn::ConcatOdd(Floats(), high, low));
  }
}

/// For the rare window whose squares leave the range of float32.
inline HWY_NOINLINE void scale_slowly(const Windows& from, std::ptrdiff_t pixel, float& gain, float& unit) {
  constexpr double kShortest = 1e-33;  // Keeps the gain finite and the unit normal.
  double squares = 0;
  for (int segment = 0; segment < from.segment_count; ++segment) {
    const float* values = from.segments[segment] + pixel * from.step;
    for (std::ptrdiff_t i = 0; i < from.depth; ++i) squares += static_cast<double>(values[i]) * values[i];
  }
  const double length = std::max(std::sqrt(squares), kShortest);
  gain = static_cast<float>(Coded::kLength / length);
  unit = std::isfinite(squares) ? static_cast<float>(length / Coded::kLength) : NAN;
}

template <bool kPlain>
HWY_INLINE void round_window(const Windows& from, std::ptrdiff_t pixel, Vector gain, CodePair* out) {
  // Adding this rounds a float to an integer, and leaves that in its low 16 bits.
  const Vector rounder = splat(0x1.8p23F);
  const hn::Rebind<std::int16_t, Floats> half;
  for (int segment = 0; segment < (kPlain ? 1 : from.segment_count); ++segment) {
    const float* values = from.segments[segment] + pixel * from.step;
    std::ptrdiff_t left = from.depth;
    for (; left >= 2 * kLanes; left -= 2 * kLanes, values += 2 * kLanes, out += kLanes) {
      const auto low = hn::BitCast(Codes(), hn::MulAdd(load(values), gain, rounder));
      const auto high = hn::BitCast(Sums(), hn::MulAdd(load(values + kLanes), gain, rounder));
      hn::StoreU(hn::OddEven(hn::BitCast(Codes(), hn::ShiftLeft<16>(high)), low), Codes(), out->codes);
    }
    for (; !kPlain && left > 0; left -= kLanes, values += kLanes) {
      const std::ptrdiff_t count = std::min<std::ptrdiff_t>(left, kLanes);
      const Vector value = hn::IfThenElseZero(hn::FirstN(Floats(), count), hn::Mul(load(values), gain));
      hn::StoreU(hn::DemoteTo(half, hn::NearestInt(value)), half, out->codes);
      out += (count + 1) / 2;
    }
  }
}

/// A plain window is one segment of whole blocks.
template <bool kPlain>
HWY_NOINLINE void encode_windows(Windows from, int pixels, Coded to) {
  const float* const only_segment = from.segments[0];
  const Windows original = from;
  if constexpr (kPlain) from.segments = &only_segment;
  for (int first = 0; first < pixels; first += kLanes) {
    const int count = std::min(kLanes, pixels - first);
    Vector partial[kLanes];
    for (int p = 0; p < count; ++p) partial[p] = square_window<kPlain>(from, first + p);
    for (int p = count; p < kLanes; ++p) partial[p] = splat(1);
    const Vector squares = sum_each(partial);
    const Vector length = hn::Sqrt(squares);
    float gains[kLanes];
    store(hn::Div(splat(Coded::kLength), length), gains);
    store(hn::Mul(length, splat(1 / Coded::kLength)), to.units + first);
    const auto usual = hn::And(hn::Gt(squares, splat(1e-28F)), hn::Lt(squares, splat(INFINITY)));
    for (std::uint64_t rare = bits_of(hn::Not(usual)); rare != 0; rare &= rare - 1) {
      const int p = std::countr_zero(rare);
      scale_slowly(original, first + p, gains[p], to.units[first + p]);
    }
    for (int p = 0; p < count; ++p)
      round_window<kPlain>(from, first + p, splat(gains[p]), to.pairs + (first + p) * to.pitch);
  }
}

inline void encode(const Windows& from, int pixels, const Coded& to) {
  const bool plain = from.segment_count == 1 && from.depth % (2 * kLanes) == 0;
  plain ? encode_windows<true>(from, pixels, to) : encode_windows<false>(from, pixels, to);
}

inline void multiply_integers(const IntegerMultiply& job) { multiply_panel(job); }
