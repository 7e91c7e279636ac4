#include "compute/device.h"

namespace mien::compute {

Executable::Executable(graph::Program program) : program_(std::move(program)), output_offsets_{0} {
  for (const graph::Output& output : program_.outputs) {
    output_offsets_.push_back(output_offsets_.back() + program_.tensors[output.tensor].elements);
  }
}

}  // namespace mien::compute
