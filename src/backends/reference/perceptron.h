#pragma once

#include "compute/perceptron.h"

namespace mien::reference {

class Perceptron : public compute::PerceptronOperations {
 public:
  void randomise(const compute::Matrix& matrix, std::uint64_t seed, float limit) override;
  void run(std::span<const compute::MlpJob> jobs, compute::MlpMode mode) override;
};

}  // namespace mien::reference
