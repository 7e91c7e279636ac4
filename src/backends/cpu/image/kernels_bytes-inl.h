// Memory-bound kernels on the pixels of pictures. Part of kernels.cc.

inline void widen(const std::uint8_t* bytes, const float* scale, const float* bias, std::size_t count,
                  float* out) {
  const hn::Rebind<std::uint8_t, Floats> narrow;
  const hn::Rebind<std::int32_t, Floats> wide;
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Vector value = hn::ConvertTo(Floats(), hn::PromoteTo(wide, hn::LoadU(narrow, bytes + i)));
    store(hn::MulAdd(value, load(scale + i), load(bias + i)), out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<float>(bytes[i]) * scale[i] + bias[i];
}

inline void interleave(const float* const* planes, const float* scale, const float* bias, std::size_t count,
                       float* out) {
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto plane = [&](int c) HWY_ATTR {
      return hn::MulAdd(load(planes[c] + i), splat(scale[c]), splat(bias[c]));
    };
    hn::StoreInterleaved3(plane(0), plane(1), plane(2), Floats(), out + 3 * i);
  }
  for (; i < count; ++i) {
    for (int c = 0; c < 3; ++c) out[3 * i + c] = planes[c][i] * scale[c] + bias[c];
  }
}

inline void add_four_rows(const std::uint8_t* const* rows, std::size_t count, std::uint16_t* sums) {
  const hn::ScalableTag<std::uint16_t> wide;
  const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
  const std::size_t lanes = hn::Lanes(wide);
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    auto sum = hn::Zero(wide);
    MIEN_UNROLL for (int r = 0; r < 4; ++r) sum =
        hn::Add(sum, hn::PromoteTo(wide, hn::LoadU(narrow, rows[r] + i)));
    hn::StoreU(sum, wide, sums + i);
  }
  for (; i < count; ++i) sums[i] = rows[0][i] + rows[1][i] + rows[2][i] + rows[3][i];
}
