#pragma once

#include <complex>
#include <map>
#include <vector>

#include "base/aligned.h"
#include "compute/subspace.h"

namespace mien::cpu {

/// The tables for lines of one length and direction.
struct FourierPlan {
  FourierPlan(int size, compute::Direction direction);

  int length;
  /// Where each input goes: its index with the bits reversed. The inverse is the forward transform of a
  /// mirrored line, so it differs only in these.
  std::vector<int> places;
  std::vector<std::complex<float>> roots;  ///< The roots of unity, clockwise.
};

/// Each call transforms `lanes` neighbouring lines of a grid that is `width` complex values wide. `scratch`
/// is aligned, and has room for those lines.
struct FourierKernels {
  int lanes;
  void (*rows)(const FourierPlan&, float* first, float* scratch);
  void (*columns)(const FourierPlan&, float* first, int width, float* scratch);
};

/// One caller's 2D transforms.
class Fourier {
 public:
  explicit Fourier(const FourierKernels& kernels) : kernels_(kernels) {}

  /// See SubspaceOperations::fft2.
  void fft2(float* values, int count, Size size, compute::Direction direction, int threads);

 private:
  const FourierPlan& plan_for(int length, compute::Direction direction);

  const FourierKernels& kernels_;
  std::map<std::pair<int, compute::Direction>, FourierPlan> plans_;
  AlignedFloats scratch_;
};

}  // namespace mien::cpu
