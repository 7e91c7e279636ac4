// Bilinear resampling of a picture. Part of kernels.cc.
//
// Each lane computes compute::warp_pixel for one pixel of a row, and gathers the three bytes of each corner
// as one word. A corner outside the picture reads the nearest pixel, with no weight. Speed is limited by the
// gathers. Fused multiply-adds round differently from the reference, which occasionally changes a byte by
// one.

/// Two adjacent pixel positions along one axis, and their weights for a sample between them.
struct Neighbours {
  hn::Vec<Words> places[2];
  Vector shares[2];
};

HWY_INLINE Neighbours neighbours_of(Vector at, int length) {
  const Vector end = splat(static_cast<float>(length));
  const Vector inside = hn::IfThenElse(hn::And(hn::Gt(at, splat(-1)), hn::Lt(at, end)), at, splat(-1));
  const Vector first = hn::Floor(inside);
  const Vector across = hn::Sub(inside, first);
  const auto place = hn::ConvertTo(Words(), first);
  const auto last = hn::Set(Words(), length - 1);
  return {
      {hn::Min(hn::Max(place, hn::Zero(Words())), last), hn::Min(hn::Add(place, hn::Set(Words(), 1)), last)},
      {hn::IfThenZeroElse(hn::Lt(first, zero()), hn::Sub(splat(1), across)),
       hn::IfThenElseZero(hn::Lt(hn::Add(first, splat(1)), end), across)}};
}

/// The pixels that start at `offsets`, in the low three bytes of each lane.
HWY_INLINE hn::Vec<Words> gather_pixels(const compute::DeviceImage& picture, hn::Vec<Words> offsets) {
  // The last pixel has no byte after it, so its word starts one earlier.
  const auto last =
      hn::Set(Words(), static_cast<std::int32_t>(compute::bytes_of(picture.size) - sizeof(std::int32_t)));
#if HWY_TARGET == HWY_SCALAR  // Its gather wants aligned words.
  std::int32_t word = 0;
  hwy::CopyBytes<sizeof word>(picture.pixels.as<std::uint8_t>() + hn::GetLane(hn::Min(offsets, last)), &word);
  const auto words = hn::Set(Words(), word);
#else
  const auto words = hn::GatherOffset(Words(), picture.pixels.as<std::int32_t>(), hn::Min(offsets, last));
#endif
  return hn::IfThenElse(hn::Gt(offsets, last), hn::ShiftRight<8>(words), words);
}

HWY_INLINE void add_samples(const compute::WarpJob& job, Vector x, float y, Vector (&sums)[kRgb]) {
  const Transform& map = job.source_from_target;
  const Size size = job.source.size;
  const Neighbours columns =
      neighbours_of(hn::Add(hn::MulAdd(splat(map.xx), x, splat(map.xy * y)), splat(map.x0)), size.width);
  const Neighbours rows =
      neighbours_of(hn::Add(hn::MulAdd(splat(map.yx), x, splat(map.yy * y)), splat(map.y0)), size.height);
  MIEN_UNROLL for (int corner = 0; corner < 4; ++corner) {
    const auto pixel =
        hn::Add(hn::Mul(rows.places[corner / 2], hn::Set(Words(), size.width)), columns.places[corner % 2]);
    auto bytes = gather_pixels(job.source, hn::Add(pixel, hn::Add(pixel, pixel)));
    const Vector share = hn::Mul(rows.shares[corner / 2], columns.shares[corner % 2]);
    MIEN_UNROLL for (int c = 0; c < kRgb; ++c, bytes = hn::ShiftRight<8>(bytes)) {
      sums[c] = hn::MulAdd(share, hn::ConvertTo(Floats(), hn::And(bytes, hn::Set(Words(), 0xFF))), sums[c]);
    }
  }
}

inline void warp_row(const compute::WarpJob& job, int y, int width, std::uint8_t* out) {
  const int samples = job.samples();
  const float gap = 1 / static_cast<float>(samples);
  const auto position = [gap](int pixel, int sample) {
    return static_cast<float>(pixel) + (static_cast<float>(sample) + 0.5F) * gap - 0.5F;
  };
  const Vector lanes = hn::Iota(Floats(), 0);
  for (int x = 0; x < width; x += kLanes) {
    Vector sums[kRgb] = {zero(), zero(), zero()};
    for (int row = 0; row < samples; ++row) {
      for (int column = 0; column < samples; ++column)
        add_samples(job, hn::Add(lanes, splat(position(x, column))), position(y, row), sums);
    }
    auto packed = hn::Zero(Words());
    MIEN_UNROLL for (int c = kRgb - 1; c >= 0; --c) {
      const auto value = hn::ConvertTo(Words(), hn::MulAdd(sums[c], splat(gap * gap), splat(0.5F)));
      packed = hn::Or(hn::ShiftLeft<8>(packed), value);
    }
    std::int32_t words[kLanes];
    hn::StoreU(packed, Words(), words);
    for (int i = 0; i < std::min(kLanes, width - x); ++i, out += kRgb) hwy::CopyBytes<kRgb>(words + i, out);
  }
}
