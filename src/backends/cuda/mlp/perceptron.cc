#include "backends/cuda/mlp/perceptron.h"

#include <algorithm>

#include "backends/cuda/mlp/perceptron_kernels.h"
#include "backends/cuda/queue.h"
#include "backends/cuda/subspace/row_kernels.h"
#include "compute/scratch.h"

namespace mien::cuda {
namespace {

class Perceptron final : public compute::PerceptronOperations {
 public:
  Perceptron(compute::Queue& queue, const Gpu& gpu)
      : queue_(queue),
        multiprocessors_(gpu.multiprocessors),
        shared_bytes_(gpu.allow_shared_memory(mlp_kernel(/*shared_scratch=*/true).address())) {}

  void randomise(const compute::Matrix& matrix, std::uint64_t seed, float limit) override {
    randomise_kernel()(blocks_for(static_cast<std::int64_t>(floats_of(matrix))), {matrix, seed, limit})
        .launch(stream_of(queue_));
  }

  void run(std::span<const compute::MlpJob> jobs, compute::MlpMode mode) override {
    if (jobs.empty()) return;
    MlpJobs batch = {list_.mirror(queue_, std::as_bytes(jobs)).as<compute::MlpJob>(),
                     mode == compute::MlpMode::kTrain};
    const int count = static_cast<int>(jobs.size());
    int shares = 1;
    for (const compute::MlpJob& job : jobs) {
      batch.scratch_floats = std::max(batch.scratch_floats, scratch_floats_for(job.layers));
      if (!batch.trains) shares = std::max(shares, divide_up(job.steps, kStepsInABlock));
    }
    shares = std::min(shares, divide_up(multiprocessors_, count));
    const int scratch_bytes = batch.scratch_floats * static_cast<int>(sizeof(float));
    const bool shared = scratch_bytes <= shared_bytes_;
    if (!shared)
      batch.scratch =
          scratch_.reserve(queue_, static_cast<std::size_t>(scratch_bytes) * count * shares).as<float>();
    mlp_kernel(shared)(dim3(count, shares), batch, shared ? scratch_bytes : 0).launch(stream_of(queue_));
  }

 private:
  compute::Queue& queue_;
  int multiprocessors_;
  int shared_bytes_;
  compute::Scratch list_;
  compute::Scratch scratch_;
};

}  // namespace

std::unique_ptr<compute::PerceptronOperations> make_perceptron(compute::Queue& queue, const Gpu& gpu) {
  return std::make_unique<Perceptron>(queue, gpu);
}

}  // namespace mien::cuda
