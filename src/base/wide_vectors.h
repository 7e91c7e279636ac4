#pragma once

namespace mien {

#ifdef __x86_64__
template <typename Work>
__attribute__((target("avx2,bmi2"), flatten)) auto with_avx2(const Work& work) {
  return work();
}
#endif

/// Runs `work`, with all that it calls compiled for AVX2 where the processor has that. For plain loops
/// outside the back ends. There is no fused multiply-add, so the results are the same either way.
template <typename Work>
auto with_wide_vectors(const Work& work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return with_avx2(work);
#endif
  return work();
}

}  // namespace mien
