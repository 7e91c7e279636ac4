#pragma once

// Hopper's asynchronous matrix products (wgmma), which four warps issue together on operands in shared
// memory.

#include <cstdint>

#include "backends/cuda/async_copy.cuh"

namespace mien::cuda {

/// The matrix descriptor for swizzled rows of 64 halves, in which vector v of row r lies at v ^ (r % 8). Row
/// 0 is aligned to 1024 bytes. Adding 2 moves on by one step of depth.
__device__ inline std::uint64_t describe_rows(const void* rows) {
  constexpr std::uint64_t kSwizzle128 = std::uint64_t{1} << 62;
  constexpr std::uint64_t kEightRowsApart = std::uint64_t{1024 / 16} << 32;
  return kSwizzle128 | kEightRowsApart | 1 << 16 | shared_address(rows) / 16;
}

/// Lets the tensor cores see what this thread has copied, after the next barrier.
__device__ inline void publish_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ inline void open_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void group_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all groups but the last kPending.
template <int kPending>
__device__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Stops the compiler from moving other uses of the sums into the region where products are in flight.
template <int kSums>
__device__ void pin(float (&sums)[kSums]) {
#pragma unroll
  for (int i = 0; i < kSums; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

#define MIEN_4_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define MIEN_16_SUMS(i) MIEN_4_SUMS(i), MIEN_4_SUMS(i + 4), MIEN_4_SUMS(i + 8), MIEN_4_SUMS(i + 12)
#define MIEN_32_SUMS(i) MIEN_16_SUMS(i), MIEN_16_SUMS(i + 16)

/// sums += a (64x16) * b (16 x 2 kSums). Each warp holds 16 rows, as 16x8 tiles of four sums for a lane.
template <int kSums>
__device__ void start_product(float (&sums)[kSums], std::uint64_t a, std::uint64_t b) {
  if constexpr (kSums == 32) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,"
        "%27,%28,%29,%30,%31"
        "}, %32, %33, 1, 1, 1, 0, 0;"
        : MIEN_32_SUMS(0)
        : "l"(a), "l"(b));
  } else if constexpr (kSums == 64) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,"
        "%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,"
        "%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
        "}, %64, %65, 1, 1, 1, 0, 0;"
        : MIEN_32_SUMS(0), MIEN_32_SUMS(32)
        : "l"(a), "l"(b));
  } else {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,"
        "%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,"
        "%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,"
        "%75,%76,%77,%78,%79,%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97,%98,"
        "%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113,%114,%115,%116,%117,"
        "%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
        "}, %128, %129, 1, 1, 1, 0, 0;"
        : MIEN_32_SUMS(0), MIEN_32_SUMS(32), MIEN_32_SUMS(64), MIEN_32_SUMS(96)
        : "l"(a), "l"(b));
  }
}

}  // namespace mien::cuda
