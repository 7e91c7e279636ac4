#pragma once

#include "compute/perceptron.h"

namespace mien::reference {

class Perceptron : public compute::PerceptronOperations {
 public:
  void randomise(const compute::Matrix& matrix, std::uint64_t seed, float limit) override;
  void run(std::span<const compute::Pass> passes, compute::Activity activity) override;
};

}  // namespace mien::reference
