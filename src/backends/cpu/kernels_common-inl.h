// What all the kernels of one instruction set share. Part of kernels.cc.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;
constexpr const char* kTargetName = HWY_TARGET == HWY_AVX3   ? "AVX-512"
                                    : HWY_TARGET == HWY_AVX2 ? "AVX2"
                                    : HWY_TARGET == HWY_SSE4 ? "SSE4"
                                    : HWY_TARGET == HWY_NEON ? "NEON"
                                                             : "scalar";

// Register tiles are arrays, and stay in registers only if every loop over them is unrolled.
#ifndef MIEN_UNROLL
#define MIEN_UNROLL _Pragma("GCC unroll 16")
#endif

HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Floats(), to); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector zero() { return hn::Zero(Floats()); }

HWY_INLINE Vector prelu(Vector value, Vector slope) {
  return hn::MulAdd(hn::Min(value, zero()), slope, hn::Max(zero(), value));
}

/// The order of the operands lets NaN through on x86.
HWY_INLINE Vector clamp(Vector value, Vector low, Vector high) { return hn::Min(high, hn::Max(low, value)); }
