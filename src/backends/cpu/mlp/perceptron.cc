// Compiles the training kernel once for each instruction set, and distributes networks among threads.

#include "backends/cpu/mlp/perceptron.h"

#include <algorithm>
#include <atomic>

#include "backends/cpu/parallel.h"
#include "backends/cpu/subspace/subspace_kernels.h"
#include "backends/cpu/targets.h"
#include "base/aligned.h"
#include "base/random.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/mlp/perceptron.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::cpu::HWY_NAMESPACE {
namespace perceptron {

// These have no include guards, and each builds on those before it.
// clang-format off
#include "backends/cpu/kernels_common-inl.h"
#include "backends/cpu/mlp/kernels_perceptron-inl.h"
// clang-format on

}  // namespace perceptron

constexpr auto kRunPass = perceptron::run_job;

}  // namespace mien::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien::cpu {
namespace {

class Perceptron final : public compute::PerceptronOperations {
 public:
  Perceptron(const Kernels& kernels, const compute::Queue& queue) : kernels_(kernels), queue_(queue) {}

  void randomise(const compute::Matrix& matrix, std::uint64_t seed, float limit) override {
    split(matrix.count, queue_.threads(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin * matrix.dimensions; i < end * matrix.dimensions; ++i)
        matrix.values.as<float>()[i] = limit * random_signed(seed, i);
    });
  }

  /// A network trains on one thread, since each step depends on the previous one. Inference is split among
  /// threads.
  void run(std::span<const compute::MlpJob> jobs, compute::MlpMode mode) override {
    const int shares = mode == compute::MlpMode::kTrain ? 1 : queue_.threads();
    const int tasks = static_cast<int>(jobs.size()) * shares;
    const int threads = std::clamp(tasks, 1, queue_.threads());
    if (std::ssize(rooms_) < threads) rooms_.resize(threads);
    std::atomic<int> next = 0;
    for_each_part(threads, [&](int thread) {
      for (int task = next++; task < tasks; task = next++) {
        const compute::MlpJob& job = jobs[task / shares];
        (*MIEN_TABLE_FOR(kernels_.target, kRunPass))(job, mode, part_start(job.steps, task % shares, shares),
                                                     part_start(job.steps, task % shares + 1, shares),
                                                     subspace_kernels(kernels_), rooms_[thread]);
      }
    });
  }

 private:
  const Kernels& kernels_;
  const compute::Queue& queue_;
  std::vector<AlignedFloats> rooms_;
};

}  // namespace

std::unique_ptr<compute::PerceptronOperations> make_perceptron(const Kernels& kernels,
                                                               const compute::Queue& queue) {
  return std::make_unique<Perceptron>(kernels, queue);
}

}  // namespace mien::cpu
#endif
