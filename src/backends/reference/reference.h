#pragma once

#include "backends/reference/perceptron.h"
#include "backends/reference/subspace.h"
#include "backends/reference/video.h"
#include "compute/device.h"

namespace mien::reference {

/// Every operation in plain scalar code on one thread.
class Queue : public compute::Queue {
 public:
  bool reads_host_memory() const override { return true; }
  compute::Buffer allocate(std::size_t bytes) override;
  void upload(std::span<const std::byte> source, compute::Address target) override;
  void download(compute::Address source, std::span<std::byte> target) override;
  void finish() override {}

  void run(const compute::Executable& executable, int samples, compute::Address input,
           compute::Address outputs) override;
  void downsample4(std::span<const compute::DownsampleJob> jobs) override;
  void crop(std::span<const compute::CropJob> jobs, Size size, compute::Address target) override;
  void warp(std::span<const compute::WarpJob> jobs, Size size, compute::Address target) override;
  std::vector<float> measure_sharpness(compute::Address crops, int count, Size size) override;
  std::vector<compute::Candidate> find_candidates(const compute::AnchorHead& head,
                                                  compute::Address outputs) override;
  std::vector<compute::Neighbor> search(const compute::Matrix& rows, const compute::Matrix& queries,
                                        int k) override;
  compute::SubspaceOperations& subspace() override { return subspace_; }
  compute::PerceptronOperations& perceptron() override { return perceptron_; }
  compute::VideoOperations& video() override { return video_; }

 private:
  Subspace subspace_;
  Perceptron perceptron_;
  Video video_;
};

std::shared_ptr<compute::Device> open_device();

}  // namespace mien::reference
