#pragma once

#include "backends/gles/launch.h"
#include "graph/program.h"

namespace mien::gles {

/// One step of a network as a shader, with everything that does not depend on the batch.
struct Layer {
  Launch launch;  ///< Its `items` are per run of `pixels_together` pixels, or per sample.
  std::array<int, 3> tensors = {-1, -1, -1};  ///< For the first three buffers. The fourth has the table.
  std::vector<float> table;
  int pixels = 1;  ///< In a sample.
  int pixels_together = 1;
  bool clears_first = false;  ///< Whether the first buffer is zeroed before the launch.

  std::int64_t items_for(int samples) const {
    return launch.items * divide_up<std::int64_t>(std::int64_t{samples} * pixels, pixels_together);
  }
};

/// The size of a tensor's elements. Only activations are ever kept in half precision.
int element_bytes(const graph::Program& program, int tensor, bool half);

Layer make_layer(const graph::Program& program, const graph::Step& step, bool half);

}  // namespace mien::gles
