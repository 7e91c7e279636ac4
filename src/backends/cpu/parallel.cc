#include "backends/cpu/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace mien::cpu {
namespace {

#if defined(__x86_64__)
constexpr unsigned kDenormalsAreZero = 0x8040;
unsigned float_mode() { return _mm_getcsr(); }
void set_float_mode(unsigned mode) { _mm_setcsr(mode); }
void rest_briefly() { _mm_pause(); }
#elif defined(__aarch64__)
constexpr unsigned kDenormalsAreZero = 1 << 24;
unsigned float_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return static_cast<unsigned>(mode);
}
void set_float_mode(unsigned mode) { asm volatile("msr fpcr, %0" : : "r"(std::uint64_t{mode}) : "memory"); }
void rest_briefly() { asm volatile("isb"); }
#else
constexpr unsigned kDenormalsAreZero = 0;
unsigned float_mode() { return 0; }
void set_float_mode(unsigned /*mode*/) {}
void rest_briefly() {}
#endif

/// Trained weights often hold denormals, and each costs an x86 core over a hundred cycles. Arm flushes them
/// too, so that the results agree.
class FlushDenormals {
 public:
  FlushDenormals() { set_float_mode(saved_ | kDenormalsAreZero); }
  ~FlushDenormals() { set_float_mode(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = float_mode();
};

/// The threads of one for_each_phase. A thread never waits for a part that has not been started, so it does
/// not matter how many threads the arena provides, or when.
class SpinTeam {
 public:
  SpinTeam(int phases, int threads, const std::function<void(int, int, int)>& work)
      : phases_(phases), threads_(threads), work_(work), next_phase_of_part_(threads) {}

  void serve(int thread) {
    ++arrived_.value;
    try {
      for (int phase = current_phase(); phase < phases_; phase = current_phase()) {
        try_part(phase, thread, thread);
        wait_for_phase(phase, thread);
      }
    } catch (...) {
      parts_done_.value = phases_ * threads_;
      throw;
    }
  }

 private:
  struct alignas(64) Counter {
    std::atomic<int> value = 0;
  };

  int current_phase() const { return parts_done_.value / threads_; }

  void try_part(int phase, int part, int thread) {
    std::atomic<int>& next = next_phase_of_part_[part].value;
    int expected = phase;
    if (next != phase || !next.compare_exchange_strong(expected, phase + 1)) return;
    work_(phase, part, thread);
    ++parts_done_.value;
  }

  void wait_for_phase(int phase, int thread) {
    constexpr int kMaxSpins = 1024;  // Spins: some tens of microseconds.
    for (int spins = 0; current_phase() == phase; ++spins) {
      if ((spins == 0 && arrived_.value < threads_) || spins == kMaxSpins) {
        for (int other = 1; other < threads_; ++other) try_part(phase, (thread + other) % threads_, thread);
      }
      if (spins > kMaxSpins) std::this_thread::yield();
      rest_briefly();
    }
  }

  int phases_;
  int threads_;
  const std::function<void(int, int, int)>& work_;
  std::vector<Counter> next_phase_of_part_;
  Counter arrived_;
  Counter parts_done_;
};

}  // namespace

void for_each_phase(int phases, int threads, const std::function<void(int, int, int)>& work) {
  if (threads == 1) {
    const FlushDenormals flush;
    for (int phase = 0; phase < phases; ++phase) work(phase, 0, 0);
    return;
  }
  SpinTeam team(phases, threads, work);
  for_each_part(threads, [&](int thread) { team.serve(thread); });
}

void for_each_part(int parts, const std::function<void(int)>& work) {
  const auto run = [&](int part) {
    const FlushDenormals flush;
    work(part);
  };
  if (parts == 1) return run(0);
  // Isolation keeps a waiting thread from starting on another caller's batch.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, parts, run, tbb::static_partitioner()); });
}

}  // namespace mien::cpu
