#include "backends/reference/reference.h"

#include <algorithm>
#include <cstring>

#include "backends/reference/cascade.h"
#include "backends/reference/steps.h"
#include "base/aligned.h"
#include "compute/sharpness.h"
#include "graph/memory_plan.h"

namespace mien::reference {
namespace {

using compute::Address;

class Device final : public compute::Device {
 public:
  std::string description() const override { return "plain scalar code, for checking the others"; }
  compute::BatchLimits batch_limits() const override { return {}; }

  std::shared_ptr<const compute::Executable> compile(graph::Program program,
                                                     Precision /*precision*/) const override {
    return std::make_shared<compute::Executable>(std::move(program));
  }
  std::unique_ptr<compute::CascadeScanner> prepare_cascade(const compute::Cascade& cascade) const override {
    return make_cascade_scanner(cascade);
  }
  std::unique_ptr<compute::Queue> make_queue() const override { return std::make_unique<Queue>(); }
};

}  // namespace

compute::Buffer Queue::allocate(std::size_t bytes) {
  void* memory = ::operator new(bytes, AlignedFloats::kAlignment);
  prefer_huge_pages(memory, bytes);
  return {memory, [](void* block) { ::operator delete(block, AlignedFloats::kAlignment); }};
}

void Queue::upload(std::span<const std::byte> source, Address target) {
  std::ranges::copy(source, target.as<std::byte>());
}

void Queue::download(Address source, std::span<std::byte> target) {
  std::copy_n(source.as<std::byte>(), target.size(), target.begin());
}

void Queue::run(const compute::Executable& executable, int samples, Address input, Address outputs) {
  const graph::Program& program = executable.program();
  const graph::MemoryPlan plan =
      plan_memory(program, find_chains(program, [](graph::Chain) { return false; }));
  std::vector<float> arena(plan.size);
  Tensors tensors;
  for (int sample = 0; sample < samples; ++sample) {
    tensors.bind_sample(executable, sample, samples, input, outputs);
    for (int tensor = 0; tensor < std::ssize(plan.offsets); ++tensor) {
      if (plan.offsets[tensor] >= 0) tensors.bind(tensor, &arena[plan.offsets[tensor]]);
    }
    for (const graph::Step& step : program.steps) {
      std::visit([&](const auto& kind) { run_step(kind, tensors); }, step);
    }
  }
}

void Queue::downsample4(std::span<const compute::DownsampleJob> jobs) {
  for (const compute::DownsampleJob& job : jobs) {
    auto* out = job.target.as<std::uint8_t>();
    for (int y = 0; y < job.target_size().height; ++y) {
      for (int x = 0; x < job.target_size().width; ++x) {
        for (int channel = 0; channel < kRgb; ++channel)
          *out++ = downsampled_value(job.source, x, y, channel);
      }
    }
  }
}

void Queue::crop(std::span<const compute::CropJob> jobs, Size size, Address target) {
  auto* out = target.as<std::uint8_t>();
  const std::size_t row_bytes = compute::bytes_of({size.width, 1});
  for (const compute::CropJob& job : jobs) {
    const Size whole = job.source.size;
    const std::size_t copied = compute::bytes_of({std::min(size.width, whole.width - job.left), 1});
    for (int y = job.top; y < job.top + size.height; ++y, out += row_bytes) {
      std::memset(out, 0, row_bytes);
      if (y >= whole.height) continue;
      const std::size_t start = compute::bytes_of({whole.width, y}) + compute::bytes_of({job.left, 1});
      std::memcpy(out, job.source.pixels.as<std::uint8_t>() + start, copied);
    }
  }
}

void Queue::warp(std::span<const compute::WarpJob> jobs, Size size, Address target) {
  auto* out = target.as<std::uint8_t>();
  for (const compute::WarpJob& job : jobs) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x, out += kRgb) warp_pixel(job, x, y, out);
    }
  }
}

std::vector<float> Queue::measure_sharpness(Address crops, int count, Size size) {
  const Size cells = compute::SharpnessSums::cells_of(size);
  std::vector<float> results;
  for (int crop = 0; crop < count; ++crop) {
    compute::SharpnessSums sums;
    for (int cell = 0; cell < cells.width * cells.height; ++cell)
      sums.add_cell((crops + crop * compute::bytes_of(size)).as<std::uint8_t>(), size, cell);
    results.push_back(sums.sharpness(cells.width * cells.height));
  }
  return results;
}

std::vector<compute::Candidate> Queue::find_candidates(const compute::AnchorHead& head, Address outputs) {
  std::vector<compute::Candidate> found;
  compute::Candidate face;
  for (face.sample = 0; face.sample < head.samples; ++face.sample) {
    for (face.grid = 0; face.grid < compute::AnchorHead::kGrids; ++face.grid) {
      for (face.anchor = 0; face.anchor < head.grids[face.grid].anchors; ++face.anchor) {
        if (decode_anchor(head, outputs.as<float>(), face)) found.push_back(face);
      }
    }
  }
  return found;
}

std::vector<compute::Neighbor> Queue::search(const compute::Matrix& rows, const compute::Matrix& queries,
                                             int k) {
  std::vector<compute::Neighbor> nearest;
  std::vector<compute::Neighbor> all(rows.count);
  const float* query = queries.values.as<float>();
  for (int q = 0; q < queries.count; ++q, query += rows.dimensions) {
    const float* value = rows.values.as<float>();
    for (int row = 0; row < rows.count; ++row) {
      all[row] = {row, 0};
      for (int d = 0; d < rows.dimensions; ++d) all[row].similarity += *value++ * query[d];
    }
    std::ranges::sort(all, compute::is_nearer);
    nearest.insert(nearest.end(), all.begin(), all.begin() + k);
  }
  return nearest;
}

std::shared_ptr<compute::Device> open_device() { return std::make_shared<Device>(); }

}  // namespace mien::reference
