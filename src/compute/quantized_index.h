#pragma once

#include "compute/device.h"

namespace mien::compute {

/// A matrix with an int8 copy of its rows. A search scans the copy, discards each row that cannot reach the
/// top k even with its largest rounding error, and reranks the few others in float32. Immutable, and shared
/// by all the queues of its device.
class QuantizedIndex {
 public:
  virtual ~QuantizedIndex() = default;

  /// The same result as Queue::search on the same rows, bit for bit.
  virtual std::vector<Neighbor> search(Queue& queue, const Matrix& queries, int k) const = 0;
};

}  // namespace mien::compute
