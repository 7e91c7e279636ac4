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
        shared_bytes_(gpu.allow_shared_memory(pass_kernel(/*shared_rooms=*/true).address())) {}

  void randomise(const compute::Matrix& matrix, std::uint64_t seed, float limit) override {
    randomise_kernel()(blocks_for(static_cast<std::int64_t>(floats_of(matrix))), {matrix, seed, limit})
        .launch(stream_of(queue_));
  }

  void run(std::span<const compute::Pass> passes, compute::Activity activity) override {
    if (passes.empty()) return;
    Passes job = {list_.mirror(queue_, std::as_bytes(passes)).as<compute::Pass>(),
                  activity == compute::Activity::kLearn};
    const int count = static_cast<int>(passes.size());
    int shares = 1;
    for (const compute::Pass& pass : passes) {
      job.room_floats = std::max(job.room_floats, room_floats_for(pass.layers));
      if (!job.learns) shares = std::max(shares, divide_up(pass.steps, kStepsInABlock));
    }
    shares = std::min(shares, divide_up(multiprocessors_, count));
    const int room_bytes = job.room_floats * static_cast<int>(sizeof(float));
    const bool shared = room_bytes <= shared_bytes_;
    if (!shared)
      job.rooms = rooms_.reserve(queue_, static_cast<std::size_t>(room_bytes) * count * shares).as<float>();
    pass_kernel(shared)(dim3(count, shares), job, shared ? room_bytes : 0).launch(stream_of(queue_));
  }

 private:
  compute::Queue& queue_;
  int multiprocessors_;
  int shared_bytes_;
  compute::Scratch list_;
  compute::Scratch rooms_;
};

}  // namespace

std::unique_ptr<compute::PerceptronOperations> make_perceptron(compute::Queue& queue, const Gpu& gpu) {
  return std::make_unique<Perceptron>(queue, gpu);
}

}  // namespace mien::cuda
