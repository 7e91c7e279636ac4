#pragma once

#include "compute/device.h"

namespace mien::compute {

/// A matrix with a copy of its rows in fewer bits. A search scans the copy, rules out each row that its
/// rounding error cannot lift into the result, and scores the few others in float32. Immutable, and shared by
/// all the queues of its device.
class QuantizedIndex {
 public:
  virtual ~QuantizedIndex() = default;

  /// What Queue::search gives for the same rows, bit for bit.
  virtual std::vector<Neighbor> search(Queue& queue, const Matrix& queries, int k) const = 0;
};

}  // namespace mien::compute
