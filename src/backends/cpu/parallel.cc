#include "backends/cpu/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace mien::cpu {
namespace {

/// Trained weights often hold denormals, and each costs an x86 core over a hundred cycles.
class FlushDenormals {
#ifdef __x86_64__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushAndTreatAsZero); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned kFlushAndTreatAsZero = 0x8040;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

void for_each_part(int parts, const std::function<void(int)>& work) {
  const auto run = [&](int part) {
    [[maybe_unused]] const FlushDenormals flush;
    work(part);
  };
  if (parts == 1) return run(0);
  // Isolation keeps a waiting thread from starting on another caller's batch.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, parts, run, tbb::static_partitioner()); });
}

}  // namespace mien::cpu
